librecord_a_SOURCES += \
	record/preload/family.c record/preload/family.h \
	record/preload/kernel_call.h \
	record/preload/launch.c record/preload/launch.h \
	record/preload/pool.h \
	record/preload/program.c record/preload/program.h \
	record/preload/reader.c record/preload/reader.h \
	record/preload/sampler.c record/preload/sampler.h

# The preloaded library. It has a rule of its own because it must undo some of the user's flags. It
# names the two libraries that an older glibc keeps its functions in, but binds to no version of
# any, so every glibc and musl can load it.
samplelibdir = $(pkglibdir)
samplelib_SCRIPTS = libcgprof-sample.so
sample_library_sources = \
	record/preload/library/exec.c \
	record/preload/library/maps.c \
	record/preload/library/process.c \
	record/preload/library/sample.c \
	record/preload/library/text.c \
	record/preload/library/threads.c \
	record/preload/library/writer.c
EXTRA_DIST += $(sample_library_sources) record/preload/library/library.h
CLEANFILES += libcgprof-sample.so

libcgprof-sample.so: $(sample_library_sources) record/preload/program.c record/preload/program.h \
		record/preload/library/library.h record/preload/kernel_call.h record/preload/pool.h \
		$(host_headers)
	$(AM_V_GEN)case '$(host_cpu)' in aarch64) machine=-mno-outline-atomics ;; *) machine= ;; esac; \
	for flag in $(LDFLAGS); do \
		case $$flag in -static* | -pie | *-z,defs*) ;; *) linking="$$linking $$flag" ;; esac; \
	done; \
	for source in $(sample_library_sources) record/preload/program.c; do \
		sources="$$sources $(srcdir)/$$source"; \
	done; \
	for name in libdl.so.2 libpthread.so.0; do \
		$(CC) -shared -nostdlib -Wl,-soname,$$name -x c /dev/null -o $@.$$name || exit; \
	done; \
	$(CC) $(AM_CPPFLAGS) $(CPPFLAGS) $(AM_CFLAGS) $(CFLAGS) $$linking $$machine -O2 -fPIC \
		-fvisibility=hidden -ffreestanding -fno-lto -fno-sanitize=all -fno-stack-protector \
		-fasynchronous-unwind-tables -U_FORTIFY_SOURCE -U_TIME_BITS -shared -nostdlib \
		-Wl,-z,now,-z,initfirst,--no-as-needed -o $@ $$sources $@.libdl.so.2 \
		$@.libpthread.so.0 -lgcc && rm $@.libdl.so.2 $@.libpthread.so.0
