program_tests += tests/project/layers.bats
EXTRA_DIST += bench tests/fuzz tests/release

fuzz-%: tests/fuzz/%.c $(folder_libraries)
	$(AM_V_CCLD)$(COMPILE) -Wno-missing-prototypes -fsanitize=fuzzer $(LDFLAGS) -o $@ $< \
		$(LDADD) $(LIBS)
EXTRA_PROGRAMS += bench/measure
