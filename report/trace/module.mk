libreport_a_SOURCES += \
	report/trace/analyses.c report/trace/analyses.h \
	report/trace/cpu_time.c \
	report/trace/cpus.c \
	report/trace/critical_path.c \
	report/trace/draw.c \
	report/trace/findings.c report/trace/findings.h \
	report/trace/findings_text.c \
	report/trace/histogram.c report/trace/histogram.h \
	report/trace/inquiry.c report/trace/inquiry.h \
	report/trace/io.c \
	report/trace/memory.c \
	report/trace/overview.c \
	report/trace/path.c report/trace/path.h \
	report/trace/requests.c \
	report/trace/scheduler.c \
	report/trace/selection.c \
	report/trace/series.c report/trace/series.h \
	report/trace/syscall_names.c report/trace/syscall_names.h \
	report/trace/syscall_tables.c report/trace/syscall_tables.h \
	report/trace/syscall_time.c \
	report/trace/syscalls.c \
	report/trace/threads.c \
	report/trace/timeline.c report/trace/timeline.h \
	report/trace/timeline_events.c \
	report/trace/trace.h \
	report/trace/views.c

check_PROGRAMS += tests/trace/synthesize
tests_trace_synthesize_SOURCES = tests/trace/synthesize.c tests/trace/synthetic.h \
	tests/trace/synthetic_dat.c tests/trace/synthetic_events.c
EXTRA_DIST += tests/trace/programs tests/trace/traces tests/trace/trace.bash
program_tests += tests/trace/analyses.bats tests/trace/dat.bats tests/trace/functions.bats \
	tests/trace/text.bats
