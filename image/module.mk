libimage_a_SOURCES += \
	image/binary.h \
	image/cache.h \
	image/demangle.h \
	image/elf.h \
	image/kallsyms.h \
	image/search.h \
	image/store.h \
	image/symbolize.h \
	image/symbols.h
