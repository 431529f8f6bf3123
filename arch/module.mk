libarch_a_SOURCES += \
	arch/arch.c arch/arch.h \
	arch/code.h \
	arch/display.c arch/display.h \
	arch/id.h \
	arch/local_entry.h \
	arch/mips/display.c arch/mips/isa.c arch/mips/isa.h arch/mips/tables.c \
	arch/patch.h arch/patch_records.h \
	arch/power/display.c arch/power/isa.c arch/power/isa.h arch/power/tables.c \
	arch/program.h \
	arch/registers.h \
	arch/riscv/display.c arch/riscv/isa.c arch/riscv/isa.h arch/riscv/tables.c \
	arch/riscv/text.c arch/riscv/text.h \
	arch/rule.h \
	arch/site.h \
	arch/static_builds.c arch/static_builds.h \
	arch/symbolic/ahead.c \
	arch/symbolic/analysis.c arch/symbolic/analysis.h \
	arch/symbolic/behind.c \
	arch/symbolic/hooks.c arch/symbolic/hooks.h \
	arch/symbolic/isa.c arch/symbolic/isa.h \
	arch/symbolic/machine.c arch/symbolic/machine.h \
	arch/symbolic/op.h \
	arch/symbolic/paths.c arch/symbolic/paths.h \
	arch/symbolic/starts.c arch/symbolic/starts.h \
	arch/symbolic/system_calls.c arch/symbolic/system_calls.h \
	arch/syscall_table.c arch/syscall_table.h \
	arch/x86/analysis.c arch/x86/analysis.h \
	arch/x86/decode.c arch/x86/decode.h \
	arch/x86/display.c \
	arch/x86/frame_size.c \
	arch/x86/isa.c arch/x86/isa.h \
	arch/x86/patch.c \
	arch/x86/stubs.c arch/x86/stubs.h \
	arch/x86/tables.c \
	arch/x86/trampolines.c \
	arch/x86/uses.c arch/x86/uses.h

unit_tests += tests/x86/analysis_test

# What the preloaded libraries include.
host_headers = \
	arch/count_stubs.inc arch/host.h arch/host_unknown.h \
	arch/arm/count_arm.inc arch/arm/host_arm.h \
	arch/arm/count_arm64.inc arch/arm/host_arm64.h \
	arch/move.h arch/arm/host_moves_arm.h arch/arm/host_moves_arm64.h arch/x86/host_moves.h \
	arch/riscv/count_riscv64.inc arch/riscv/host_riscv64.h \
	arch/x86/count_i386.inc arch/x86/host_i386.h \
	arch/x86/count_x86_64.inc arch/x86/host_x86_64.h
EXTRA_DIST += $(host_headers)
