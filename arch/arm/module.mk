libarch_a_SOURCES += \
	arch/arm/a32.c \
	arch/arm/a64.c \
	arch/arm/display.c \
	arch/arm/exidx.c arch/arm/exidx.h \
	arch/arm/isa.c arch/arm/isa.h \
	arch/arm/patch.c \
	arch/arm/pool.c arch/arm/pool.h \
	arch/arm/starts.c arch/arm/starts.h \
	arch/arm/state.c arch/arm/state.h \
	arch/arm/stubs.c arch/arm/stubs.h \
	arch/arm/tables.c \
	arch/arm/thumb.c \
	arch/arm/trampolines.c arch/arm/trampolines.h \
	arch/arm/uses.c arch/arm/uses.h

EXTRA_PROGRAMS += bench/arm_rules
unit_tests += tests/arm/analysis_test tests/arm/exidx_test tests/arm/kernel_test
EXTRA_DIST += tests/arm/rule_text.h

check_PROGRAMS += tests/arm/truth
tests_arm_truth_SOURCES = tests/arm/truth.c tests/arm/stub.c tests/arm/stub.h $(checker_sources)
program_tests += tests/arm/truth.bats
EXTRA_DIST += tests/arm/programs tests/arm/run-truth
