# CGPROF_CHECK(NAME, HEADER, FUNCTION, LIBS, IF-FOUND, IF-MISSING)
# Links a call, rather than asking pkg-config, so that a cross build needs only a sysroot.
# Sets NAME_LIBS, which the user may preset.
AC_DEFUN([CGPROF_CHECK], [
	AC_ARG_VAR([$1_LIBS], [linker flags for $2, in place of: $4])
	: "${$1_LIBS:=$4}"
	AC_MSG_CHECKING([for $2])
	cgprof_saved_libs=$LIBS
	LIBS="$$1_LIBS $LIBS"
	AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <$2>]], [[void *volatile used = (void *)$3; return !used;]])],
		[cgprof_found=yes], [cgprof_found=no $1_LIBS=])
	LIBS=$cgprof_saved_libs
	AC_MSG_RESULT([$cgprof_found])
	AS_IF([test $cgprof_found = yes], [$5], [$6])
])

# CGPROF_REQUIRE(NAME, HEADER, FUNCTION, LIBS, DEBIAN-PACKAGE, FEDORA-PACKAGE)
# Notes what is missing, so that CGPROF_CONCLUDE can name it all at once.
AC_DEFUN([CGPROF_REQUIRE], [
	CGPROF_CHECK([$1], [$2], [$3], [$4], [], [
		cgprof_debian="$cgprof_debian $5" cgprof_fedora="$cgprof_fedora $6"])
])

# CGPROF_OPTIONAL(NAME, HEADER, FUNCTION, LIBS, DEBIAN-PACKAGE, FEDORA-PACKAGE, FEATURE)
# Adds --with-name, and defines HAVE_NAME for C, automake and the tests.
AC_DEFUN([CGPROF_OPTIONAL], [
	m4_pushdef([option], m4_tolower([$1]))
	AC_ARG_WITH(option, [AS_HELP_STRING([--without-]option, [do without $7])], [],
		[with_]option[=$with_optional])
	cgprof_found=no
	AS_CASE([$with_]option,
		[no], [$1_LIBS=],
		[yes], [CGPROF_REQUIRE([$1], [$2], [$3], [$4], [$5], [$6])],
		[CGPROF_CHECK([$1], [$2], [$3], [$4], [], [cgprof_absent="$cgprof_absent
  $7: install $5 (Debian) or $6 (Fedora)"])])
	AS_IF([test $cgprof_found = yes], [AC_DEFINE([HAVE_$1], [1], [Define for $7.])])
	AM_CONDITIONAL([HAVE_$1], [test $cgprof_found = yes])
	m4_popdef([option])
])

# CGPROF_EMBED(NAME, LIBS)
# Sets NAME_LIBS to the archives of LIBS if a program that uses libdw links with them, else to LIBS.
AC_DEFUN([CGPROF_EMBED], [
	AC_ARG_ENABLE([archives],
		[AS_HELP_STRING([--disable-archives], [link cgrec with shared libraries only])],
		[], [enable_archives=yes])
	AC_SUBST([$1_LIBS], ["$2"])
	AC_MSG_CHECKING([whether to link cgrec with archives])
	cgprof_saved_libs=$LIBS cgprof_found=no
	# An archive of libdw or libelf names none of the decompressors that it may call.
	for cgprof_more in '' '-llzma -lbz2' '-lzstd -llzma -lbz2'; do
		test "$enable_archives,$cgprof_found" = yes,no || break
		cgprof_archives="-Wl,--push-state,-Bstatic $2 $cgprof_more -Wl,--pop-state"
		LIBS="$cgprof_archives $cgprof_saved_libs"
		AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <elfutils/libdw.h>]],
			[[return !dwarf_getcfi(dwarf_begin(0, DWARF_C_READ));]])],
			[cgprof_found=yes $1_LIBS=$cgprof_archives])
	done
	LIBS=$cgprof_saved_libs
	AC_MSG_RESULT([$cgprof_found])
])

# CGPROF_PART(NAME, DEFAULT, HELP)
# Adds --disable-name, and defines WITH_NAME as 1 or 0, so that the code is compiled either way.
AC_DEFUN([CGPROF_PART], [
	m4_pushdef([option], m4_translit(m4_tolower([$1]), [_], [-]))
	m4_pushdef([variable], [enable_]m4_tolower([$1]))
	AC_ARG_ENABLE(option, [AS_HELP_STRING([--disable-]option, [$3])], [], [variable=$2])
	AS_IF([test "$variable" = no], [cgprof_found=0], [cgprof_found=1])
	AC_DEFINE_UNQUOTED([WITH_$1], [$cgprof_found], [0 to $3.])
	m4_popdef([option], [variable])
])

AC_DEFUN([CGPROF_CONCLUDE], [
	AS_IF([test -n "$cgprof_debian"], [AC_MSG_ERROR([libraries are missing; install them with
  Debian, Ubuntu: sudo apt-get install$cgprof_debian
  Fedora:         sudo dnf install$cgprof_fedora])])
	AS_IF([test -n "$cgprof_absent"], [AC_MSG_NOTICE([building without:$cgprof_absent])])
])
