# Builds the source tree in which this file lies.
CGPROF_VERSION = local
CGPROF_SITE = $(BR2_EXTERNAL_CGPROF_PATH)/../..
CGPROF_SITE_METHOD = local
CGPROF_OVERRIDE_SRCDIR_RSYNC_EXCLUSIONS = --include=/build-aux --exclude=/build --exclude='/build-*' \
	--exclude=/node_modules
CGPROF_LICENSE = MIT
CGPROF_LICENSE_FILES = LICENSE
CGPROF_AUTORECONF = YES
CGPROF_DEPENDENCIES = binutils elfutils popt zlib
CGPROF_CONF_OPTS = --without-optional --disable-archives --disable-default-cache

CGPROF_PROGRAMS = cgrec $(if $(BR2_PACKAGE_CGPROF_REPORT),cgreport cgprobe cgprof)

define CGPROF_INSTALL_TARGET_CMDS
	$(INSTALL) -d $(addprefix $(TARGET_DIR)/usr/,bin sbin lib/cgprof/boot)
	$(INSTALL) $(addprefix $(@D)/,$(CGPROF_PROGRAMS)) $(TARGET_DIR)/usr/bin
	$(INSTALL) $(@D)/libcgprof-*.so $(TARGET_DIR)/usr/lib/cgprof
	$(INSTALL) $(@D)/packaging/init/cgrec-boot $(TARGET_DIR)/usr/sbin
endef

ifeq ($(BR2_PACKAGE_CGPROF_SERVICE),y)
define CGPROF_INSTALL_INIT_SYSV
	$(INSTALL) -D $(@D)/packaging/init/cgrec $(TARGET_DIR)/etc/init.d/S15cgrec
endef
endif

define CGPROF_LINUX_CONFIG_FIXUPS
	$(call KCONFIG_ENABLE_OPT,CONFIG_PERF_EVENTS)
	$(call KCONFIG_ENABLE_OPT,CONFIG_HIGH_RES_TIMERS)
endef

$(eval $(autotools-package))
