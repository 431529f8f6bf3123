libstream_a_SOURCES += \
	libsample/catalog.c libsample/catalog.h \
	libsample/chunk.c libsample/chunk.h \
	libsample/dump_coder.c libsample/dump_coder.h \
	libsample/event.h \
	libsample/event_kind.c libsample/event_kind.h \
	libsample/event_queue.c libsample/event_queue.h \
	libsample/facts.h \
	libsample/format.h \
	libsample/kallsyms.c libsample/kallsyms.h \
	libsample/kallsyms_file.c libsample/kallsyms_file.h \
	libsample/reader.c libsample/reader.h \
	libsample/source.h \
	libsample/stack_sweep.c libsample/stack_sweep.h \
	libsample/symbol_times.c libsample/symbol_times.h \
	libsample/table_reader.c libsample/table_reader.h \
	libsample/table_writer.c libsample/table_writer.h \
	libsample/writer.c libsample/writer.h

unit_tests += tests/libsample/catalog_test tests/libsample/public_test tests/libsample/round_trip_test
tests_libsample_public_test_SOURCES = tests/libsample/public_test.c libsample/public/libsample.c
check_PROGRAMS += tests/libsample/weigh
tests_libsample_weigh_SOURCES = tests/libsample/weigh.c libsample/public/libsample.c
program_tests += tests/libsample/released.bats
EXTRA_DIST += tests/libsample/recordings
