libimport_a_SOURCES += \
	import/open.c import/open.h \
	import/perf/data.c import/perf/data.h \
	import/perf/description.c import/perf/description.h \
	import/perf/events.c \
	import/perf/features.c \
	import/perf/header.c \
	import/perf/order.c import/perf/order.h \
	import/perf/simpleperf.c \
	import/perf/stream.c import/perf/stream.h \
	import/perf/tracing.c \
	import/text/folded.c import/text/folded.h \
	import/text/frames.c import/text/frames.h \
	import/text/script.c import/text/script.h \
	import/text/script_line.c import/text/script_line.h

unit_tests += tests/import/perf_data_test
program_tests += tests/import/forms.bats tests/import/perf.bats tests/import/text.bats
EXTRA_DIST += tests/import/programs tests/import/texts
