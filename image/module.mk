libimage_a_SOURCES += \
	image/arm_starts.c image/arm_starts.h \
	image/binary.c image/binary.h \
	image/build_id.c image/build_id.h \
	image/cache.c image/cache.h \
	image/cache_folder.c image/cache_folder.h \
	image/debug_sections.c image/debug_sections.h \
	image/debuginfod.c image/debuginfod.h \
	image/demangle.c image/demangle.h \
	image/dwarf_file.c image/dwarf_file.h \
	image/dwarf_names.c image/dwarf_names.h \
	image/eh_frame.c image/eh_frame.h \
	image/elf.c image/elf.h \
	image/elf_headers.c image/elf_headers.h \
	image/elf_symbols.c image/elf_symbols.h \
	image/elf_tables.c image/elf_tables.h \
	image/embedded.c image/embedded.h \
	image/errand.c image/errand.h \
	image/extents.c image/extents.h \
	image/folder_index.c image/folder_index.h \
	image/go_table.c image/go_table.h \
	image/jit_file.c image/jit_file.h \
	image/jit_process.c image/jit_process.h \
	image/jit_table.c image/jit_table.h \
	image/jit_watch.c image/jit_watch.h \
	image/kallsyms_cache.c image/kallsyms_cache.h \
	image/kallsyms_match.c image/kallsyms_match.h \
	image/keeper.c image/keeper.h \
	image/locate.c image/locate.h \
	image/moved_text.c image/moved_text.h \
	image/naming.h \
	image/naming_calls.c \
	image/naming_dwarf.c \
	image/naming_kernel.c image/naming_kernel.h \
	image/naming_shared.c \
	image/naming_units.c \
	image/plt.c \
	image/process.c image/process.h \
	image/running_kernel.c image/running_kernel.h \
	image/search.c image/search.h \
	image/shared_name.c image/shared_name.h \
	image/source_file.c image/source_file.h \
	image/store.c image/store.h \
	image/store_download.c \
	image/store_live.c \
	image/store_private.h \
	image/store_recorded.c \
	image/symbolize.c image/symbolize.h \
	image/symbolize_names.c \
	image/symbols.c image/symbols.h \
	image/unpack.c image/unpack.h \
	image/unsized.c image/unsized.h

check_PROGRAMS += tests/image/name_addresses
unit_tests += tests/image/demangle_test tests/image/tables_test
program_tests += \
	tests/image/addresses.bats \
	tests/image/cache.bats \
	tests/image/false_names.bats \
	tests/image/debuginfod.bats \
	tests/image/finding.bats \
	tests/image/jit.bats \
	tests/image/mappings.bats
EXTRA_DIST += tests/image/image.bash tests/image/programs
