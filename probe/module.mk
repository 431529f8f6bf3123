bin_PROGRAMS += cgprobe
cgprobe_SOURCES = probe/main.c probe/print.c probe/print.h

check_PROGRAMS += tests/probe/count_hits
program_tests += tests/probe/cgprobe.bats tests/probe/counts.bats
EXTRA_DIST += tests/probe/programs
