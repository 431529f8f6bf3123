libreport_a_SOURCES += \
	report/export/callgrind.c \
	report/export/chrome.c \
	report/export/export.h \
	report/export/firefox.c \
	report/export/llvm_sample.c \
	report/export/pprof.c \
	report/export/protobuf.h \
	report/export/script.c report/export/script.h \
	report/export/threads.c report/export/threads.h
