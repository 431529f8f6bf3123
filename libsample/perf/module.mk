libstream_a_SOURCES += \
	libsample/perf/abi.h \
	libsample/perf/chains.c libsample/perf/chains.h \
	libsample/perf/decoder.c libsample/perf/decoder.h \
	libsample/perf/fields.c libsample/perf/fields.h \
	libsample/perf/sample.c \
	libsample/perf/sideband.c \
	libsample/perf/state.h
