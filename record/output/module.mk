librecord_a_SOURCES += \
	record/output/background.c record/output/background.h \
	record/output/control.c record/output/control.h \
	record/output/control_file.c record/output/control_file.h \
	record/output/folder.c record/output/folder.h \
	record/output/hook.c record/output/hook.h \
	record/output/old_symbols.c record/output/old_symbols.h \
	record/output/output.c record/output/output.h \
	record/output/file_series.c record/output/file_series.h \
	record/output/request.c record/output/request.h \
	record/output/sink.c record/output/sink.h \
	record/output/write_queue.c record/output/write_queue.h

unit_tests += tests/output/freshness_test tests/output/old_symbols_test
program_tests += tests/output/background.bats tests/output/files.bats tests/output/rotation.bats
EXTRA_DIST += tests/output/output.bash tests/output/samples.bash tests/output/programs
