AC_PREREQ([2.69])
AC_INIT([cgprof], [0.1.0])
AC_CONFIG_SRCDIR([libsample/event.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIR([m4])
AC_CONFIG_HEADERS([config.h])
AC_CANONICAL_HOST
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])
AC_REQUIRE_AUX_FILE([tap-driver.sh])

AC_PROG_CC
AC_PROG_AWK
AM_PROG_AR
AC_PROG_RANLIB
AC_SEARCH_LIBS([dlopen], [dl])

# ARMv5 and MIPS32 have no atomic operations on 64 bits, nor RISC-V before gcc 13 on 8.
AC_MSG_CHECKING([whether atomic operations need libatomic])
AC_LINK_IFELSE([AC_LANG_PROGRAM([[long long wide; char narrow;]],
	[[return __atomic_fetch_add(&wide, 1, 0) + __atomic_exchange_n(&narrow, 1, 0);]])],
	[AC_MSG_RESULT([no])], [AC_MSG_RESULT([yes]); LIBS="$LIBS -latomic"])

# Without it, a 32-bit program cannot even stat a file that is dated after 2038.
AC_MSG_CHECKING([whether 64-bit time must be asked for])
AC_COMPILE_IFELSE([AC_LANG_PROGRAM([[#define _FILE_OFFSET_BITS 64
#define _TIME_BITS 64
#include <time.h>
char fits[sizeof(time_t) > sizeof(long) && __GLIBC__ ? 1 : -1];]])],
	[AC_MSG_RESULT([yes]); CPPFLAGS="$CPPFLAGS -D_FILE_OFFSET_BITS=64 -D_TIME_BITS=64"],
	[AC_MSG_RESULT([no])])

AS_IF([test "$cross_compiling" = yes], [cgprof_native=no], [cgprof_native=yes])
CGPROF_PART([DEFAULT_CACHE], [$cgprof_native],
	[let cgrec write a cache only if CGPROF_CACHE is set, as in any cross build])
AM_CONDITIONAL([WITH_DEFAULT_CACHE], [test "$enable_default_cache" != no])
CGPROF_PART([LANGUAGES], [yes], [leave the readers of interpreters and JIT compilers out of cgrec])
CGPROF_PART([PROBES], [yes], [leave probes and call counts out of cgrec])

AC_ARG_WITH([optional],
	[AS_HELP_STRING([--without-optional], [use no optional library unless it is asked for])],
	[], [with_optional=check])

CGPROF_REQUIRE([ZLIB], [zlib.h], [deflate], [-lz], [zlib1g-dev], [zlib-devel])
CGPROF_REQUIRE([POPT], [popt.h], [poptGetContext], [-lpopt], [libpopt-dev], [popt-devel])
CGPROF_REQUIRE([ELF], [gelf.h], [elf_begin], [-lelf -lz], [libelf-dev], [elfutils-libelf-devel])
CGPROF_REQUIRE([DW], [elfutils/libdw.h], [dwarf_cfi_addrframe], [-ldw -lelf -lz],
	[libdw-dev], [elfutils-devel])

# Debian and Fedora put libiberty's header in different places.
AC_CHECK_HEADERS([libiberty/demangle.h], [cgprof_demangle=libiberty/demangle.h],
	[cgprof_demangle=demangle.h])
CGPROF_REQUIRE([IBERTY], [$cgprof_demangle], [cplus_demangle], [-liberty],
	[libiberty-dev], [binutils-devel])

CGPROF_OPTIONAL([LIBUNWIND], [libunwind.h], [unw_create_addr_space], [-lunwind-generic -lunwind],
	[libunwind-dev], [libunwind-devel], [--unwinder libunwind])
CGPROF_OPTIONAL([LZMA], [lzma.h], [lzma_code], [-llzma],
	[liblzma-dev], [xz-devel], [MiniDebugInfo and xz modules])
CGPROF_OPTIONAL([ZSTD], [zstd.h], [ZSTD_decompressStream], [-lzstd],
	[libzstd-dev], [libzstd-devel], [zstd in input files])
CGPROF_OPTIONAL([ISAL], [isa-l/igzip_lib.h], [isal_inflate], [-lisal],
	[libisal-dev], [isa-l-devel], [faster unpacking of debug data])
CGPROF_OPTIONAL([DEBUGINFOD], [elfutils/debuginfod.h], [debuginfod_begin], [-ldebuginfod],
	[libdebuginfod-dev], [elfutils-debuginfod-client-devel], [debuginfod])
CGPROF_OPTIONAL([NCURSES], [curses.h], [newterm], [-lncursesw -ltinfo],
	[libncurses-dev], [ncurses-devel], [the terminal browser])
CGPROF_OPTIONAL([CAPSTONE], [capstone/capstone.h], [cs_open], [-lcapstone],
	[libcapstone-dev], [capstone-devel], [disassembly])
CGPROF_OPTIONAL([TRACEEVENT], [traceevent/event-parse.h], [tep_alloc], [-ltraceevent],
	[libtraceevent-dev], [libtraceevent-devel], [binary trace events])
CGPROF_OPTIONAL([PFM], [perfmon/pfmlib.h], [pfm_initialize], [-lpfm],
	[libpfm4-dev], [libpfm-devel], [vendor names for events])
CGPROF_OPTIONAL([CMOCKA], [cmocka.h], [_cmocka_run_group_tests], [-lcmocka],
	[libcmocka-dev], [libcmocka-devel], [the unit tests])
CGPROF_CONCLUDE

# Loading these would be a sixth of what it costs cgrec to start and end.
CGPROF_EMBED([RECORDER],
	[$IBERTY_LIBS $DW_LIBS $ELF_LIBS $ZSTD_LIBS $LZMA_LIBS $ZLIB_LIBS $POPT_LIBS])

AC_ARG_WITH([systemd-unit-dir],
	[AS_HELP_STRING([--with-systemd-unit-dir=DIR], [PREFIX/lib/systemd/system])],
	[systemdunitdir=$withval], [systemdunitdir='${prefix}/lib/systemd/system'])
AC_ARG_WITH([zsh-completion-dir],
	[AS_HELP_STRING([--with-zsh-completion-dir=DIR], [DATADIR/zsh/site-functions])],
	[zshcompletiondir=$withval], [zshcompletiondir='${datadir}/zsh/site-functions'])
AC_SUBST([systemdunitdir])
AC_SUBST([zshcompletiondir])

AC_CONFIG_FILES([Makefile libsample.pc:libsample/public/libsample.pc.in])
AC_OUTPUT
