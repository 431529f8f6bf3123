librecord_a_SOURCES += \
	record/stat/counters.c record/stat/counters.h \
	record/stat/figures.c record/stat/figures.h \
	record/stat/options.c record/stat/options.h \
	record/stat/print.c record/stat/print.h \
	record/stat/stat.c record/stat/stat.h

unit_tests += tests/record/events_test tests/record/stat_test
program_tests += tests/record/events.bats tests/record/stat.bats
