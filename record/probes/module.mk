librecord_a_SOURCES += \
	record/probes/counting.c \
	record/probes/edges.c record/probes/edges.h \
	record/probes/guardian.c record/probes/guardian.h \
	record/probes/hooks.c record/probes/hooks.h \
	record/probes/idle.c \
	record/probes/instance.c record/probes/instance.h \
	record/probes/jump_targets.c record/probes/jump_targets.h \
	record/probes/kernel_calls.c record/probes/kernel_calls.h \
	record/probes/kernel_memory.c record/probes/kernel_memory.h \
	record/probes/patch.c record/probes/patch.h \
	record/probes/placement.c record/probes/placement.h \
	record/probes/preload.c record/probes/preload.h \
	record/probes/probes.c record/probes/probes.h \
	record/probes/repeats.c record/probes/repeats.h \
	record/probes/stage.c \
	record/probes/state.h \
	record/probes/subject.c record/probes/subject.h \
	record/probes/survivors.c record/probes/survivors.h \
	record/probes/table.h \
	record/probes/traps.c record/probes/traps.h \
	record/probes/uprobes.c record/probes/uprobes.h

# The preloaded library. It has a rule of its own because it must undo some of the user's flags: it
# runs inside other programs, between a call and its callee.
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
	$(AM_V_GEN)case '$(host_cpu)' in \
		x86_64 | i?86) machine='-mgeneral-regs-only' ;; \
		aarch64) machine='-mgeneral-regs-only -mno-outline-atomics' ;; \
		*) machine= ;; \
	esac; \
	for flag in $(LDFLAGS); do \
		case $$flag in -static* | -pie) ;; *) linking="$$linking $$flag" ;; esac; \
	done; \
	for source in $(count_library_sources); do sources="$$sources $(srcdir)/$$source"; done; \
	$(CC) $(AM_CPPFLAGS) $(CPPFLAGS) $(AM_CFLAGS) $(CFLAGS) $$linking $$machine -O2 -fPIC \
		-fasynchronous-unwind-tables \
		-fvisibility=hidden -fno-builtin -fno-lto -fno-sanitize=all -U_FORTIFY_SOURCE \
		-shared -Wl,-z,defs,-z,now,-z,initfirst -o $@ $$sources -ldl

unit_tests += tests/count/lengths_test
program_tests += tests/count/calls.bats tests/count/probes.bats
EXTRA_DIST += tests/count/count.bash tests/count/programs
