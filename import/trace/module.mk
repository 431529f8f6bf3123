libstream_a_SOURCES += libsample/trace.h libsample/trace_groups.c libsample/trace_groups.h
libimport_a_SOURCES += \
	import/trace/addresses.c import/trace/addresses.h \
	import/trace/calls.c import/trace/calls.h \
	import/trace/columns.c \
	import/trace/dat.c import/trace/dat.h \
	import/trace/dat_file.c import/trace/dat_file.h \
	import/trace/dat_pages.c import/trace/dat_pages.h \
	import/trace/dat_version_6.c \
	import/trace/dat_version_7.c \
	import/trace/entry_calls.c \
	import/trace/fields.c \
	import/trace/graph_calls.c \
	import/trace/graph_line.c \
	import/trace/layout.c import/trace/layout.h \
	import/trace/line.h \
	import/trace/lookahead.c import/trace/lookahead.h \
	import/trace/message.c \
	import/trace/payloads.c import/trace/payloads.h \
	import/trace/recent_names.h \
	import/trace/record.h \
	import/trace/schema.c import/trace/schema.h \
	import/trace/spool.c import/trace/spool.h \
	import/trace/stage.c import/trace/stage.h \
	import/trace/sums.h \
	import/trace/text.c import/trace/text.h

unit_tests += tests/trace/binary_test
