libarch_a_SOURCES += \
	arch/arch.c arch/arch.h \
	arch/code.h \
	arch/display.c arch/display.h \
	arch/id.h \
	arch/patch.h arch/patch_records.h \
	arch/program.h \
	arch/registers.h \
	arch/rule.h \
	arch/site.h \
	arch/syscall_table.c arch/syscall_table.h \
	arch/x86/analysis.c arch/x86/analysis.h \
	arch/x86/decode.c arch/x86/decode.h \
	arch/x86/display.c \
	arch/x86/effects.c arch/x86/effects.h \
	arch/x86/frame_size.c \
	arch/x86/patch.c \
	arch/x86/paths.c arch/x86/paths.h \
	arch/x86/stubs.c arch/x86/stubs.h \
	arch/x86/tables.c \
	arch/x86/trampolines.c
