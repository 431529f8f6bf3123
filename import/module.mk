libimport_a_SOURCES += \
	import/lines.c import/lines.h \
	import/open.c import/open.h
