# Builds the source tree in which this feed lies.
include $(TOPDIR)/rules.mk

PKG_NAME:=cgprof
CGPROF_SOURCE:=$(realpath $(dir $(realpath $(CURDIR)/Makefile))/../../..)
PKG_VERSION:=$(shell sed -n 's/^AC_INIT.*\[\([0-9.]*\)\].*/\1/p' $(CGPROF_SOURCE)/configure.ac)
PKG_RELEASE:=1
PKG_LICENSE:=MIT
PKG_LICENSE_FILES:=LICENSE
PKG_FIXUP:=autoreconf
PKG_BUILD_PARALLEL:=1
PKG_BUILD_FLAGS:=no-mips16
# binutils has libiberty.
PKG_BUILD_DEPENDS:=binutils

include $(INCLUDE_DIR)/package.mk

CONFIGURE_ARGS += --without-optional --disable-archives --disable-default-cache

define Package/cgprof
  SECTION:=devel
  CATEGORY:=Development
  TITLE:=Sampling profiler with whole call graphs: the recorder
  DEPENDS:=+libatomic +libdw +libelf +libpopt +zlib
endef

define Package/cgprof-service
  SECTION:=devel
  CATEGORY:=Development
  TITLE:=Runs cgrec from boot onwards
  DEPENDS:=+cgprof
endef

define Build/Prepare
	$(INSTALL_DIR) $(PKG_BUILD_DIR)
	$(TAR) -c -C $(CGPROF_SOURCE) --exclude=./.git --exclude=./build --exclude='./build-*' \
		--exclude=./node_modules . | $(TAR) -x -C $(PKG_BUILD_DIR)
endef

# The sampling library names these two, which musl's loader takes for itself.
define Package/cgprof/extra_provides
	echo libdl.so.2; echo libpthread.so.0;
endef

define Package/cgprof/install
	$(INSTALL_DIR) $(1)/usr/bin $(1)/usr/lib/cgprof
	$(INSTALL_BIN) $(PKG_BUILD_DIR)/cgrec $(1)/usr/bin
	$(INSTALL_BIN) $(PKG_BUILD_DIR)/libcgprof-*.so $(1)/usr/lib/cgprof
endef

define Package/cgprof-service/install
	$(INSTALL_DIR) $(1)/etc/init.d $(1)/usr/lib/cgprof
	$(INSTALL_BIN) $(PKG_BUILD_DIR)/packaging/init/cgrec $(1)/usr/lib/cgprof/service
	$(INSTALL_BIN) ./cgrec.init $(1)/etc/init.d/cgrec
endef

$(eval $(call BuildPackage,cgprof))
$(eval $(call BuildPackage,cgprof-service))
