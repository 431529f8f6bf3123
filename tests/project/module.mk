program_tests += tests/project/install.bats tests/project/layers.bats tests/project/manual.bats \
	tests/project/musl.bats
EXTRA_DIST += bench tests/fuzz tests/release tests/project/manual.bash

fuzz-%: tests/fuzz/%.c $(folder_libraries)
	$(AM_V_CCLD)$(COMPILE) -Wno-missing-prototypes -fsanitize=fuzzer $(LDFLAGS) -o $@ $< \
		$(LDADD) $(LIBS)
EXTRA_PROGRAMS += bench/measure bench/turns
