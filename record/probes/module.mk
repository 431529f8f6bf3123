librecord_a_SOURCES += \
	record/probes/counting.c \
	record/probes/edges.c record/probes/edges.h \
	record/probes/hooks.c record/probes/hooks.h \
	record/probes/idle.c \
	record/probes/instance.c record/probes/instance.h \
	record/probes/jump_targets.c record/probes/jump_targets.h \
	record/probes/kernel_calls.c record/probes/kernel_calls.h \
	record/probes/kernel_memory.c record/probes/kernel_memory.h \
	record/probes/live_tasks.c record/probes/live_tasks.h \
	record/probes/patch.c record/probes/patch.h \
	record/probes/placement.c record/probes/placement.h \
	record/probes/preload.c record/probes/preload.h \
	record/probes/probes.c record/probes/probes.h \
	record/probes/repeats.c record/probes/repeats.h \
	record/probes/stage.c \
	record/probes/state.h \
	record/probes/subject.c record/probes/subject.h \
	record/probes/table.h \
	record/probes/traps.c record/probes/traps.h \
	record/probes/uprobes.c record/probes/uprobes.h \
	record/probes/watchdog.c record/probes/watchdog.h

# The preloaded library runs between a call and its callee, so it leaves vector registers alone.
countlibdir = $(pkglibdir)
countlib_SCRIPTS = libcgprof-count.so
count_library_sources = \
	record/probes/library/counts.c \
	record/probes/library/entries.c \
	record/probes/library/faults.c \
	record/probes/library/instrumented.c \
	record/probes/library/locations.c \
	record/probes/library/stubs.S
count_library_headers = record/probes/library/library.h record/probes/table.h base/lock.h \
	arch/patch_records.h $(host_headers)
EXTRA_DIST += $(count_library_sources) record/probes/library/library.h
CLEANFILES += libcgprof-count.so

libcgprof-count.so: $(count_library_sources) $(count_library_headers)
	$(AM_V_GEN)sources='$(count_library_sources)' flags='-fno-builtin -Wl,-z,defs -ldl'; \
	case '$(host_cpu)' in x86_64 | i?86 | aarch64) flags="$$flags -mgeneral-regs-only" ;; esac; \
	$(link_preloaded_library)

unit_tests += tests/count/lengths_test
program_tests += tests/count/calls.bats tests/count/probes.bats
EXTRA_DIST += tests/count/count.bash tests/count/programs
