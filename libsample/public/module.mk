# The installed library. One small shared object is no reason to put the whole build under libtool.
libsample_execdir = $(libdir)
libsample_exec_PROGRAMS = libsample.so.0
libsample_so_0_SOURCES = libsample/public/libsample.c libsample/catalog.c \
	libsample/chunk.c libsample/dump_coder.c libsample/reader.c libsample/table_reader.c \
	libsample/symbol_times.c \
	base/buffer.c base/error.c base/file.c base/id_index.c base/input.c base/map.c \
	base/memory.c base/string_set.c base/text.c base/vector.c
libsample_so_0_CFLAGS = $(AM_CFLAGS) -fPIC -fvisibility=hidden
libsample_so_0_LDADD = $(ZLIB_LIBS)
# A user's LDFLAGS may hold -static or -pie, which are meant for the programs.
libsample_so_0_LINK = $(CCLD) $(CFLAGS) \
	$(filter-out -static -pie $(thread_stack_flag),$(AM_LDFLAGS) $(LDFLAGS)) \
	-shared -Wl,-soname,libsample.so.0 -o $@

pkginclude_HEADERS = libsample/public/libsample.h
pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = libsample.pc
examplesdir = $(docdir)/examples
dist_examples_DATA = libsample/public/example.c

install-exec-hook:
	ln -sf libsample.so.0 '$(DESTDIR)$(libdir)/libsample.so'

uninstall-hook:
	rm -f '$(DESTDIR)$(libdir)/libsample.so'
