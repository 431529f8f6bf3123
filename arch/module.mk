libarch_a_SOURCES += \
	arch/arch.c arch/arch.h \
	arch/code.h \
	arch/id.h \
	arch/registers.h \
	arch/rule.h \
	arch/site.h \
	arch/x86/analysis.c arch/x86/analysis.h \
	arch/x86/decode.c arch/x86/decode.h \
	arch/x86/effects.c arch/x86/effects.h \
	arch/x86/frame_size.c \
	arch/x86/paths.c arch/x86/paths.h \
	arch/x86/tables.c \
	arch/x86/trampolines.c
