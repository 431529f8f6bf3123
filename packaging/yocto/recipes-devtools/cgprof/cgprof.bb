SUMMARY = "Sampling profiler that gives whole call graphs, even through stripped code"
LICENSE = "MIT"
LIC_FILES_CHKSUM = "file://LICENSE;md5=39498ab22309c935c9bfad906e8976b3"

# binutils has libiberty.
DEPENDS = "binutils elfutils popt zlib"

inherit autotools externalsrc
EXTERNALSRC = "${CGPROF_SOURCE}"
EXTERNALSRC_SYMLINKS = ""
EXTRA_OECONF = "--without-optional --disable-archives --disable-default-cache"

do_install() {
    install -d ${D}${bindir} ${D}${sbindir} ${D}${libdir}/cgprof ${D}${nonarch_libdir}/cgprof/boot
    install ${B}/cgrec ${B}/cgreport ${B}/cgprobe ${B}/cgprof ${D}${bindir}
    install ${B}/libcgprof-*.so ${D}${libdir}/cgprof
    install ${S}/packaging/init/cgrec-boot ${D}${sbindir}
    install -D ${S}/packaging/init/cgrec ${D}${sysconfdir}/init.d/cgrec
}

# cgprof is the recorder. Its init script is installed, and not enabled.
PACKAGES =+ "${PN}-report"
FILES:${PN}-report = "${bindir}/cgreport ${bindir}/cgprobe ${bindir}/cgprof"
FILES:${PN} += "${nonarch_libdir}/cgprof"
RDEPENDS:${PN}-report = "${PN}"

# The sampling library names glibc's libdl and libpthread, which musl's loader takes for itself.
INSANE_SKIP:${PN}:append:libc-musl = " file-rdeps"
