bin_PROGRAMS += cgprof
cgprof_SOURCES = front/main.c front/probe.c front/record.c front/report.c \
	front/subcommand.c front/subcommand.h front/top.c front/viewer.c front/viewer.h

program_tests += tests/front/cgprof.bats tests/front/top.bats
EXTRA_DIST += tests/front/perf-lines.txt tests/front/programs
