libreport_a_SOURCES += \
	report/trace/analyses/analyses.c report/trace/analyses/analyses.h \
	report/trace/analyses/analysis.c report/trace/analyses/analysis.h \
	report/trace/analyses/cpus.c \
	report/trace/analyses/critical_path.c \
	report/trace/analyses/results.c report/trace/analyses/results.h \
	report/trace/analyses/io.c \
	report/trace/analyses/longest.c report/trace/analyses/longest.h \
	report/trace/analyses/memory.c \
	report/trace/analyses/overview.c \
	report/trace/analyses/path.c report/trace/analyses/path.h \
	report/trace/analyses/processes.c \
	report/trace/analyses/syscalls.c \
	report/trace/analyses/threads.c \
	report/trace/analyses/waiting_threads.c \
	report/trace/draw.c \
	report/trace/timeline/call_layout.c \
	report/trace/timeline/cpu_time.c \
	report/trace/timeline/events.c \
	report/trace/timeline/histogram.c report/trace/timeline/histogram.h \
	report/trace/timeline/lives.c report/trace/timeline/lives.h \
	report/trace/timeline/requests.c \
	report/trace/timeline/scheduler.c \
	report/trace/timeline/selection.c \
	report/trace/timeline/series.c report/trace/timeline/series.h \
	report/trace/timeline/syscall_names.c report/trace/timeline/syscall_names.h \
	report/trace/timeline/syscall_time.c \
	report/trace/timeline/timeline.c report/trace/timeline/timeline.h \
	report/trace/timeline/word_size.c \
	report/trace/trace.h \
	report/trace/views.c

check_PROGRAMS += tests/trace/synthesize
tests_trace_synthesize_SOURCES = tests/trace/synthesize.c tests/trace/synthetic.h \
	tests/trace/synthetic_dat.c tests/trace/synthetic_events.c
EXTRA_DIST += tests/trace/programs tests/trace/traces tests/trace/trace.bash
program_tests += tests/trace/analyses.bats tests/trace/dat.bats tests/trace/functions.bats \
	tests/trace/text.bats
