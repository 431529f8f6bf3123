libarch_a_SOURCES += arch/id.h arch/registers.h
