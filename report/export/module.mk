libreport_a_SOURCES += \
	report/export/tracks.c report/export/tracks.h
