/* Finds the source file of each static function, which STT_FILE entries give without DWARF. */
#include "image/naming/naming.h"

#include "arch/arch.h"
#include "base/map.h"
#include "base/text.h"
#include "image/elf/tables.h"

struct definition {
	uint64_t address;
	size_t unit; /* the index of its STT_FILE entry, or 0 for a global function */
	const char *file;
	bool is_clone;
};

typedef VECTOR(struct definition) definition_list;

/* `lists` holds a definition_list for each name that matters. They fill in the order of units. */
static void read_definitions(const struct elf_file *file, const struct map *lists)
{
	const struct elf_symbol_table table =
		elf_symbol_table_of(file, elf_file_section(file, ".symtab"));
	struct definition local = { .file = "" };

	for (size_t i = 0; i < table.count; i++) {
		const struct elf_symbol entry = elf_symbol_at(&table, i);

		if (entry.type == STT_FILE)
			local = (struct definition){ .unit = i,
						     .file = text_base_name(entry.name) };
		if (entry.type != STT_FUNC || !entry.is_defined)
			continue;
		definition_list *list = map_get_pointer(lists, symbol_hash_stem(entry.name));
		const bool is_static =
			entry.binding == STB_LOCAL && *local.file && !entry.is_hidden;
		struct definition found = is_static ? local : (struct definition){ .file = "" };

		found.address = arch_code_address(arch_traits(file->arch), entry.address);
		found.is_clone = entry.name[symbol_stem_length(entry.name)];
		if (list)
			vector_push(list, found);
	}
}

/* The clones of a global function are local too. */
static bool has_namesakes(const definition_list *list)
{
	const struct definition *first_static = NULL;
	bool has_global = false, has_whole_static = false;

	vector_for_each(definition, list) {
		if (!definition->unit) {
			has_global = true;
			continue;
		}
		if (first_static && first_static->unit != definition->unit)
			return true;
		first_static = definition;
		has_whole_static |= !definition->is_clone;
	}
	return has_global && has_whole_static;
}

/* Files of one name in different folders are numbered as they were linked. */
static struct unit_name find_unit(struct naming *naming, const struct elf_file *file,
				  const definition_list *list, uint64_t offset)
{
	const struct definition *own = NULL;
	uint64_t address;
	size_t last_unit = 0;
	unsigned number = 1;

	if (!list || !elf_file_offset_to_address(file, offset, &address))
		return (struct unit_name){ 0 };
	vector_for_each(definition, list)
		if (!own && definition->address == address)
			own = definition;
	if (!own)
		return (struct unit_name){ 0 };
	for (const struct definition *other = list->items; other < own; other++) {
		number += other->unit != last_unit && other->unit != own->unit &&
			  text_equal(other->file, own->file);
		last_unit = other->unit;
	}
	AUTO_FREE char *numbered = xasprintf("%s#%u", own->file, number);

	return (struct unit_name){ .file = number > 1 ? naming_keep(naming, numbered) : own->file,
				   .has_namesakes = has_namesakes(list) };
}

static definition_list *list_of(struct map *lists, const char *name)
{
	if (name && !map_get(lists, symbol_hash_stem(name)))
		map_set_pointer(lists, symbol_hash_stem(name), xcalloc(1, sizeof(definition_list)));
	return name ? map_get_pointer(lists, symbol_hash_stem(name)) : NULL;
}

void naming_read_units(struct naming *naming, struct binary *binary)
{
	const struct elf_file *file = binary_file(binary);
	CLEANUP(map_fini) struct map lists = { 0 };
	const struct map_entry *entry;

	vector_for_each(lookup, &naming->lookups) {
		list_of(&lists, lookup->function);
		list_of(&lists, lookup->called);
	}
	read_definitions(binary_symbol_file(binary), &lists);
	vector_for_each(lookup, &naming->lookups) {
		lookup->unit = find_unit(naming, file, list_of(&lists, lookup->function),
					 lookup->function_offset);
		lookup->called_unit = find_unit(naming, file, list_of(&lists, lookup->called),
						lookup->called_offset);
	}
	for (size_t at = 0; (entry = map_next(&lists, &at));) {
		vector_fini(map_entry_pointer(entry));
		free(map_entry_pointer(entry));
	}
}
