librecord_a_SOURCES += \
	record/preload/family.c record/preload/family.h \
	record/preload/kernel_call.h \
	record/preload/launch.c record/preload/launch.h \
	record/preload/pool.h \
	record/preload/program.c record/preload/program.h \
	record/preload/reader.c record/preload/reader.h \
	record/preload/sampler.c record/preload/sampler.h

# The preloaded library names the two libraries that an older glibc keeps its functions in, but binds
# to no version of any, so every glibc and musl can load it.
samplelibdir = $(pkglibdir)
samplelib_SCRIPTS = libcgprof-sample.so
sample_library_sources = \
	record/preload/library/exec.c \
	record/preload/library/handlers.c \
	record/preload/library/injection.c \
	record/preload/library/maps.c \
	record/preload/library/masks.c \
	record/preload/library/own_calls.c \
	record/preload/library/process.c \
	record/preload/library/sample.c \
	record/preload/library/state.c \
	record/preload/library/text.c \
	record/preload/library/threads.c \
	record/preload/library/writer.c
sample_shared_sources = record/preload/program.c arch/x86/decode.c
EXTRA_DIST += $(sample_library_sources) record/preload/library/library.h \
	record/preload/library/versions.map
CLEANFILES += libcgprof-sample.so

libcgprof-sample.so: $(sample_library_sources) $(sample_shared_sources) record/preload/program.h \
		record/preload/library/library.h record/preload/kernel_call.h record/preload/pool.h \
		record/preload/library/versions.map $(host_headers)
	$(AM_V_GEN)sources='$(sample_library_sources) $(sample_shared_sources)'; \
	own_flags='-Wl,--version-script=$(srcdir)/record/preload/library/versions.map'; \
	$(link_library_for_any_libc)

link_library_for_any_libc = \
	for name in libdl.so.2 libpthread.so.0; do \
		$(CC) -shared -nostdlib -Wl,-soname,$$name -x c /dev/null -o $@.$$name || exit; \
	done; \
	flags="$$own_flags -ffreestanding -fno-stack-protector -U_TIME_BITS -nostdlib"; \
	flags="$$flags -Wl,--gc-sections,--no-as-needed $@.libdl.so.2 $@.libpthread.so.0 -lgcc"; \
	$(link_preloaded_library) && rm $@.libdl.so.2 $@.libpthread.so.0
