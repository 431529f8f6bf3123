/* Everything that names read from an ELF file: headers, symbols, stubs, tables and DWARF. */
#include "image/naming/naming.h"
#include "image/symbols/go_table.h"

enum {
	SECTION_LIMIT = 32,
	LOOKUPS_A_SECTION = 8,
};

static void look_up(struct binary *binary, struct naming *naming, uint64_t address)
{
	const struct symbol *symbol = symbols_find(binary_symbols(binary), address);
	struct function_bounds bounds;
	struct go_table go;
	struct level level;
	uint64_t start;

	if (symbol && address - symbol->address >= symbol->size)
		abort();
	if (symbol)
		naming_keep(naming, symbol->name);
	binary_function_bounds(binary, address, &bounds);
	binary_unnamed_start(binary, address, &start);
	binary_code_kind(binary, address);
	if (go_table_open(&go, binary_file(binary))) {
		go_table_find_line(&go, address, &level.file, &level.line);
		go_table_open_inlines(&go, binary_file(binary));
		for (struct go_inlined_call call = { .call_site = address };
		     go_table_find_inlined(&go, call.call_site, &call);)
			naming_keep(naming, call.function);
	}
	vector_push(&naming->lookups, (struct lookup){ .address = address, .has_address = true });
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct search search;
	struct error error;
	struct elf_file *file = elf_file_adopt(xmemdup(data, size), size, "input", &error);

	if (!file)
		return 0;
	CLEANUP(binary_freep) struct binary *binary = binary_new(file, "input", &search);
	CLEANUP(naming_fini) struct naming naming = { 0 };

	for (size_t i = 0; i < MIN(file->sections.count, SECTION_LIMIT); i++) {
		const struct elf_section *section = &file->sections.items[i];

		for (uint64_t k = 0; elf_section_is_code(section) && k < LOOKUPS_A_SECTION; k++)
			look_up(binary, &naming,
				section->address + section->size / LOOKUPS_A_SECTION * k);
	}
	naming_read_dwarf(&naming, binary, true);
	vector_for_each(level, &naming.levels) {
		naming_keep(&naming, level->function);
		naming_keep(&naming, level->file);
	}
	binary_debug_frame_handle(binary);
	return 0;
}
