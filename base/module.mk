libbase_a_SOURCES += \
	base/buffer.c base/buffer.h \
	base/cli.c base/cli.h \
	base/clock.h \
	base/cursor.h \
	base/error.c base/error.h \
	base/file.c base/file.h \
	base/hash.h \
	base/id_index.c base/id_index.h \
	base/input.c base/input.h \
	base/job.c base/job.h \
	base/key_set.h \
	base/lines.c base/lines.h \
	base/lock.h base/lock_name.h \
	base/macros.h \
	base/map.c base/map.h \
	base/memory.c base/memory.h \
	base/number.c base/number.h \
	base/parallel.c base/parallel.h \
	base/phase.c base/phase.h \
	base/progress.c base/progress.h \
	base/ranges.c base/ranges.h \
	base/scan.c base/scan.h \
	base/sort.c \
	base/sorted.c base/sorted.h \
	base/string_set.c base/string_set.h \
	base/suggest.c base/suggest.h \
	base/text.c base/text.h \
	base/time_heap.h \
	base/vector.c base/vector.h

unit_tests += tests/base/containers_test tests/base/input_test \
	tests/base/phase_test tests/base/scan_test tests/base/text_test
