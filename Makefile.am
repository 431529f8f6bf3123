# Each folder's module.mk adds its sources and tests to the lists that start here.
ACLOCAL_AMFLAGS = -I m4
ARFLAGS = cr

# Cancels make's own rule, which would take the folder report/web/svg for a program made of svg.c.
%: %.c
%: %.o

AM_CPPFLAGS = -I$(srcdir) -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64
AM_CFLAGS = -std=gnu11 -pthread -Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes \
	-Wmissing-prototypes -Wno-missing-field-initializers -ffunction-sections -fdata-sections
AM_LDFLAGS = -Wl,--as-needed -Wl,--gc-sections $(thread_stack_flag)
# musl gives a thread 128 KB of stack, unless the program asks for more.
thread_stack_flag = -Wl,-z,stack-size=8388608

bin_PROGRAMS =
check_PROGRAMS =
EXTRA_PROGRAMS =
BUILT_SOURCES =
CLEANFILES = $(EXTRA_PROGRAMS)
EXTRA_DIST = LICENSE scripts tests/support
unit_tests =
program_tests =

# One archive a folder, each before those that it uses.
folder_libraries = libreport.a librecord.a libimport.a libruntime.a libunwinder.a libimage.a \
	libstream.a libarch.a libbase.a
noinst_LIBRARIES = $(folder_libraries)
libbase_a_SOURCES =
libarch_a_SOURCES =
libstream_a_SOURCES =
libimage_a_SOURCES =
libunwinder_a_SOURCES =
libruntime_a_SOURCES =
libimport_a_SOURCES =
librecord_a_SOURCES =
libreport_a_SOURCES =

# The linker drops what a program does not use.
LDADD = $(folder_libraries) $(NCURSES_LIBS) $(CAPSTONE_LIBS) $(TRACEEVENT_LIBS) \
	$(LIBUNWIND_LIBS) $(IBERTY_LIBS) $(DW_LIBS) $(ELF_LIBS) $(ZSTD_LIBS) $(LZMA_LIBS) \
	$(ISAL_LIBS) $(ZLIB_LIBS) $(POPT_LIBS) $(CMOCKA_LIBS) -lm

include base/module.mk
include arch/module.mk
include arch/arm/module.mk
include libsample/module.mk
include libsample/perf/module.mk
include libsample/public/module.mk
include image/module.mk
include image/points/module.mk
include unwind/module.mk
include runtime/module.mk
include import/module.mk
include import/trace/module.mk
include record/module.mk
include record/preload/module.mk
include record/heap/module.mk
include record/probes/module.mk
include record/output/module.mk
include record/remote/module.mk
include record/stat/module.mk
include report/module.mk
include report/annotate/module.mk
include report/export/module.mk
include report/web/module.mk
include report/tui/module.mk
include report/trace/module.mk
include probe/module.mk
include front/module.mk
include packaging/module.mk
include tests/guest/module.mk
include tests/project/module.mk

if HAVE_CMOCKA
check_PROGRAMS += $(unit_tests)
TESTS = $(unit_tests) $(program_tests)
else
TESTS = $(program_tests)
endif
EXTRA_DIST += $(program_tests)

TEST_EXTENSIONS = .bats
AM_TESTS_ENVIRONMENT = export CGPROF_BUILD='$(abs_builddir)' CMOCKA_MESSAGE_OUTPUT=tap;
LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(srcdir)/build-aux/tap-driver.sh
BATS_LOG_DRIVER = $(LOG_DRIVER)
BATS_LOG_COMPILER = bats --tap --print-output-on-failure
