libstream_a_SOURCES += libsample/trace.h libsample/trace_groups.c libsample/trace_groups.h
libimport_a_SOURCES += \
	import/trace/addresses.c import/trace/addresses.h \
	import/trace/record.h \
	import/trace/schema.c import/trace/schema.h \
	import/trace/stage.c import/trace/stage.h \
	import/trace/binary/layout.c import/trace/binary/layout.h \
	import/trace/binary/payloads.c import/trace/binary/payloads.h \
	import/trace/calls/calls.c import/trace/calls/calls.h \
	import/trace/calls/entry_calls.c \
	import/trace/calls/graph_calls.c \
	import/trace/calls/lookahead.c import/trace/calls/lookahead.h \
	import/trace/calls/sums.h \
	import/trace/dat/file.c import/trace/dat/file.h \
	import/trace/dat/pages.c import/trace/dat/pages.h \
	import/trace/dat/reader.c import/trace/dat/reader.h \
	import/trace/dat/version_6.c \
	import/trace/dat/version_7.c \
	import/trace/text/columns.c \
	import/trace/text/fields.c \
	import/trace/text/graph_line.c \
	import/trace/text/line.h \
	import/trace/text/message.c \
	import/trace/text/reader.c import/trace/text/reader.h \
	import/trace/text/recent_names.h \
	import/trace/text/spool.c import/trace/text/spool.h

unit_tests += tests/trace/binary_test
