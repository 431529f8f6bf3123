libarch_a_SOURCES += \
	arch/arch.c arch/arch.h \
	arch/code.h \
	arch/id.h \
	arch/registers.h \
	arch/rule.h \
	arch/site.h \
	arch/x86/tables.c
