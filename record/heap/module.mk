librecord_a_SOURCES += \
	record/heap/filter.c record/heap/filter.h \
	record/heap/ranges.c record/heap/ranges.h \
	record/heap/reader.c record/heap/reader.h \
	record/heap/refusal.c record/heap/refusal.h \
	record/heap/rings.h \
	record/heap/stage.c record/heap/stage.h \
	record/heap/watch.c record/heap/watch.h

samplelib_SCRIPTS += libcgprof-heap.so
heap_library_sources = \
	record/heap/library/blocks.c \
	record/heap/library/malloc.c \
	record/heap/library/mappings.c \
	record/heap/library/operators.c \
	record/heap/library/process.c \
	record/heap/library/ring.c \
	record/heap/library/sample.c \
	record/heap/library/symbols.c
heap_shared_sources = record/preload/library/exec.c record/preload/library/injection.c \
	record/preload/library/own_calls.c record/preload/library/state.c \
	record/preload/library/text.c record/preload/program.c arch/x86/decode.c
EXTRA_DIST += $(heap_library_sources) record/heap/library/heap.h
CLEANFILES += libcgprof-heap.so

libcgprof-heap.so: $(heap_library_sources) $(heap_shared_sources) record/heap/library/heap.h \
		record/heap/rings.h record/preload/program.h record/preload/library/library.h \
		record/preload/kernel_call.h record/preload/pool.h \
		record/preload/library/versions.map $(host_headers)
	$(AM_V_GEN)sources='$(heap_library_sources) $(heap_shared_sources)'; \
	own_flags='-DPOOL_VARIABLE="CGPROF_HEAP_RINGS" -DPOOL_NAME="cgprof-heap-1"'; \
	own_flags="$$own_flags -DFOR_HEAP"; \
	own_flags="$$own_flags -Wl,--version-script=$(srcdir)/record/preload/library/versions.map"; \
	own_flags="$$own_flags -fomit-frame-pointer -Wl,--hash-style=sysv,-z,separate-code"; \
	$(link_library_for_any_libc)

program_tests += tests/heap/record.bats tests/heap/report.bats
EXTRA_DIST += tests/heap/heap.bash tests/heap/programs
