libimage_a_SOURCES += \
	image/binary.c image/binary.h \
	image/elf/build_id.c image/elf/build_id.h \
	image/elf/debug_sections.c image/elf/debug_sections.h \
	image/elf/inflate.c image/elf/inflate.h image/elf/line_table.c image/elf/line_table.h \
	image/elf/dwarf_file.c image/elf/dwarf_file.h \
	image/elf/dwarf_names.c image/elf/dwarf_names.h \
	image/elf/eh_frame.c image/elf/eh_frame.h \
	image/elf/elf.c image/elf/elf.h \
	image/elf/embedded.c image/elf/embedded.h \
	image/elf/fingerprint.c image/elf/fingerprint.h \
	image/elf/headers.c image/elf/headers.h \
	image/elf/program.c image/elf/program.h \
	image/elf/sframe.c image/elf/sframe.h \
	image/elf/tables.c image/elf/tables.h \
	image/elf/unpack.c image/elf/unpack.h \
	image/files/cache.c image/files/cache.h \
	image/files/cache_folder.c image/files/cache_folder.h \
	image/files/cache_writer.c image/files/cache_writer.h \
	image/files/dwarf_cache.c image/files/dwarf_cache.h \
	image/files/debuginfod.c image/files/debuginfod.h \
	image/files/folder_index.c image/files/folder_index.h \
	image/files/locate.c image/files/locate.h \
	image/files/search.c image/files/search.h \
	image/files/source_file.c image/files/source_file.h \
	image/jit/file.c image/jit/file.h \
	image/jit/process.c image/jit/process.h \
	image/jit/table.c image/jit/table.h \
	image/jit/watch.c image/jit/watch.h \
	image/kernel/kallsyms_cache.c image/kernel/kallsyms_cache.h \
	image/kernel/kallsyms_match.c image/kernel/kallsyms_match.h \
	image/kernel/running_kernel.c image/kernel/running_kernel.h \
	image/naming/calls.c \
	image/naming/dwarf.c \
	image/naming/kernel.c image/naming/kernel.h \
	image/naming/names.c \
	image/naming/naming.h \
	image/naming/positions.c image/naming/positions.h \
	image/naming/shared.c \
	image/naming/symbolize.c image/naming/symbolize.h \
	image/naming/units.c \
	image/store/download.c \
	image/store/live.c \
	image/store/live_files.c image/store/live_files.h \
	image/store/fingerprinter.c image/store/fingerprinter.h \
	image/store/input_clock.c image/store/input_clock.h \
	image/store/moved_text.c image/store/moved_text.h \
	image/store/private.h \
	image/store/process.c image/store/process.h \
	image/store/recorded.c \
	image/store/store.c image/store/store.h \
	image/symbols/demangle.c image/symbols/demangle.h \
	image/symbols/elf_symbols.c image/symbols/elf_symbols.h \
	image/symbols/extents.c image/symbols/extents.h \
	image/symbols/go_table.c image/symbols/go_table.h \
	image/symbols/plt.c \
	image/symbols/shared_name.c image/symbols/shared_name.h \
	image/symbols/symbols.c image/symbols/symbols.h \
	image/symbols/unsized.c image/symbols/unsized.h \
	image/symbols/uses.c image/symbols/uses.h

check_PROGRAMS += tests/image/name_addresses
unit_tests += tests/image/demangle_test tests/image/fingerprint_test \
	tests/image/recorded_test tests/image/tables_test
program_tests += \
	tests/image/addresses.bats \
	tests/image/cache.bats tests/image/dwarf_cache.bats \
	tests/image/false_names.bats \
	tests/image/debuginfod.bats \
	tests/image/finding.bats \
	tests/image/jit.bats \
	tests/image/mappings.bats
EXTRA_DIST += tests/image/image.bash tests/image/programs
