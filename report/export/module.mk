libreport_a_SOURCES += \
	report/export/callgrind.c \
	report/export/chrome.c \
	report/export/export.h \
	report/export/firefox.c \
	report/export/measure.c report/export/measure.h \
	report/export/pprof.c \
	report/export/protobuf.h \
	report/export/script.c \
	report/export/threads.c report/export/threads.h \
	report/export/tracks.c report/export/tracks.h

include report/annotate/module.mk
