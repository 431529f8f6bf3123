bin_PROGRAMS += cgrec
cgrec_SOURCES = record/main.c
cgrec_LDADD = $(folder_libraries) $(RECORDER_LIBS) -lm

librecord_a_SOURCES += \
	record/check.c record/check.h \
	record/options.c record/options.h \
	record/perf/backlog.c record/perf/backlog.h \
	record/perf/block_pool.c record/perf/block_pool.h \
	record/perf/cgroup.c record/perf/cgroup.h \
	record/perf/choice.c record/perf/choice.h \
	record/perf/deep_stacks.c record/perf/deep_stacks.h \
	record/perf/drain.c record/perf/drain.h \
	record/perf/drain_process.c record/perf/drain_process.h \
	record/perf/event_list.c record/perf/event_list.h \
	record/perf/event_listing.c record/perf/event_listing.h \
	record/perf/event_names.c record/perf/event_names.h \
	record/perf/event_set.c record/perf/event_set.h \
	record/perf/holders.c record/perf/holders.h \
	record/perf/kernel.c record/perf/kernel.h \
	record/perf/merge.c record/perf/merge.h \
	record/perf/modes.c record/perf/modes.h \
	record/perf/overlap.c record/perf/overlap.h \
	record/perf/plan.c record/perf/plan.h \
	record/perf/pmu.c record/perf/pmu.h \
	record/perf/pmu_events.c record/perf/pmu_events.h \
	record/perf/poller.c record/perf/poller.h \
	record/perf/refusal.c record/perf/refusal.h \
	record/perf/request.h \
	record/perf/ring.c record/perf/ring.h \
	record/perf/ring_set.c record/perf/ring_set.h \
	record/perf/sampler.c record/perf/sampler.h \
	record/perf/sizing.c record/perf/sizing.h \
	record/perf/stack_starts.c record/perf/stack_starts.h \
	record/perf/tracefs.c record/perf/tracefs.h \
	record/perf/vendor_events.c record/perf/vendor_events.h \
	record/pipeline.c record/pipeline.h \
	record/sampler.c record/sampler.h \
	record/session.c record/session.h \
	record/stages/cgroup.c record/stages/cgroup.h \
	record/stages/cpu_time.c record/stages/cpu_time.h \
	record/stages/jits.c record/stages/jits.h \
	record/stages/processes.c record/stages/processes.h \
	record/stages/runtimes.c record/stages/runtimes.h \
	record/stages/tasks.c record/stages/tasks.h \
	record/statistics.c record/statistics.h \
	record/system/cpu_info.c record/system/cpu_info.h \
	record/system/cpu_time.c record/system/cpu_time.h \
	record/system/folder_list.c record/system/folder_list.h \
	record/system/id_list.c record/system/id_list.h \
	record/system/library.c record/system/library.h \
	record/system/machine.c record/system/machine.h \
	record/system/priority.c record/system/priority.h \
	record/system/procfs.c record/system/procfs.h \
	record/target/children.c record/target/children.h \
	record/target/command.c record/target/command.h \
	record/target/signals.c record/target/signals.h \
	record/target/target.c record/target/target.h \
	record/wake_set.c record/wake_set.h \
	record/waiting/account.c record/waiting/account.h \
	record/waiting/blocked_stack.c record/waiting/blocked_stack.h \
	record/waiting/counter.h \
	record/waiting/polling.c \
	record/waiting/schedule.h \
	record/waiting/stage.c record/waiting/stage.h \
	record/waiting/switches.c \
	record/waiting/task_files.c record/waiting/task_files.h \
	record/waiting/waits.c record/waiting/waits.h

# Compiles and links $$sources into a library that is preloaded into other programs, with $$flags.
# Automake's rules would not do, since some of the user's flags must be undone. They take libatomic
# statically, since a program must not fail to start where that is not installed.
link_preloaded_library = \
	for flag in $(LDFLAGS); do \
		case $$flag in -static* | -pie | *-z,defs*) ;; *) linking="$$linking $$flag" ;; esac; \
	done; \
	case '$(host_cpu)' in aarch64) flags="$$flags -mno-outline-atomics" ;; esac; \
	case '$(LIBS)' in *-latomic*) flags="$$flags -l:libatomic.a -Wl,--exclude-libs,libatomic.a" ;; esac; \
	for source in $$sources; do paths="$$paths $(srcdir)/$$source"; done; \
	$(CC) $(AM_CPPFLAGS) $(CPPFLAGS) $(AM_CFLAGS) $(CFLAGS) $$linking -O2 -fPIC -shared \
		-fvisibility=hidden -fno-lto -fno-sanitize=all -fasynchronous-unwind-tables \
		-U_FORTIFY_SOURCE -Wl,-z,now,-z,initfirst -o $@ $$paths $$flags

# Where cgrec looks last for its libraries. The header is rewritten only when the prefix changes.
record/system/library.$(OBJEXT): library_folder.h
CLEANFILES += library_folder.h
library_folder.h: Makefile
	$(AM_V_at)echo '#define LIBRARY_FOLDER "$(pkglibdir)"' >$@.new
	$(AM_V_at)if cmp -s $@.new $@; then rm $@.new; else mv $@.new $@; fi

unit_tests += tests/record/cpu_info_test tests/record/poller_test \
	tests/record/rings_test
program_tests += tests/record/command.bats tests/record/fallbacks.bats \
	tests/record/cpu_time.bats tests/record/harm.bats tests/record/preload.bats \
	tests/record/refusals.bats tests/record/sampling.bats tests/record/waiting.bats
EXTRA_DIST += tests/record/harm.bash tests/record/programs tests/record/record.bash

EXTRA_PROGRAMS += bench/replay_rings
