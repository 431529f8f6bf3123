#include "record/probes/hooks.h"

#include "arch/arch.h"
#include "base/map.h"
#include "base/text.h"
#include "image/elf/tables.h"

static const char *const hook_names[] = { "__cyg_profile_func_enter", "mcount", "_mcount",
					  "__fentry__", "__gnu_mcount_nc" };

/* The ways from the program to a hook. */
struct hook_ways {
	struct binary *binary;
	struct map stubs; /* in the PLT */
	struct map slots; /* in the GOT, which code may read without a stub */
	uint64_t got;
};

static void hook_ways_fini(struct hook_ways *ways)
{
	map_fini(&ways->stubs);
	map_fini(&ways->slots);
}

bool hooks_are_imported(const struct subject *subject)
{
	for (size_t i = 0; i < ARRAY_COUNT(hook_names); i++)
		if (subject_imports(subject, hook_names[i]))
			return true;
	return false;
}

static bool is_hook(const char *name, const char *suffix)
{
	for (size_t i = 0; i < ARRAY_COUNT(hook_names); i++)
		if (text_starts_with(name, hook_names[i]) &&
		    text_equal(name + strlen(hook_names[i]), suffix))
			return true;
	return false;
}

static void find_slots(struct hook_ways *ways, const struct elf_section *section)
{
	const struct elf_file *file = binary_file(ways->binary);
	const struct elf_symbol_table symbols = elf_symbol_table_for(file, section);
	struct cursor entries = elf_file_section_bytes(file, section);
	struct elf_relocation relocation;

	while (elf_relocation_next(file, section, &entries, &relocation))
		if (is_hook(elf_symbol_at(&symbols, relocation.symbol).name, ""))
			map_set(&ways->slots, relocation.offset, true);
}

static void find_ways(struct hook_ways *ways)
{
	const struct elf_file *file = binary_file(ways->binary);
	const struct elf_section *got =
		elf_file_section(file, ".got.plt") ?: elf_file_section(file, ".got");

	ways->got = got ? got->address : 0;
	vector_for_each(symbol, &binary_symbols(ways->binary)->all)
		if (symbol->is_plt && is_hook(symbol->name, "@plt"))
			map_set(&ways->stubs, symbol->address, true);
	vector_for_each(section, &file->sections)
		if (elf_section_has_relocations(section) && (section->flags & SHF_ALLOC) &&
		    !text_ends_with(section->name, ".plt"))
			find_slots(ways, section);
}

/* Where no single instruction names a slot, any indirect call may go through one. */
static bool may_use_slot(const struct hook_ways *ways, const struct code *code, uint64_t next,
			 const struct instruction *instruction)
{
	const struct arch *arch = arch_by_id(binary_file(ways->binary)->arch);
	uint64_t slots[NAMED_SLOT_LIMIT];

	if (!arch->named_slots)
		return ways->slots.count && instruction->flow == FLOW_CALL;
	for (unsigned left = arch->named_slots(code, next, ways->got, slots); left; left--)
		if (map_get(&ways->slots, slots[left - 1]))
			return true;
	return false;
}

static bool is_stub(const struct hook_ways *ways, uint64_t target)
{
	const struct symbol *symbol = symbols_find(binary_symbols(ways->binary), target);

	return symbol && map_get(&ways->stubs, symbol->address);
}

static bool calls_hook(const struct hook_ways *ways, const struct symbol *function)
{
	const struct elf_file *file = binary_file(ways->binary);
	const struct arch *arch = arch_by_id(file->arch);
	const struct code code = elf_file_code_at(file, function->address);
	struct instruction instruction;

	for (uint64_t address = function->address;
	     arch && address < function->address + function->size &&
	     arch->decode(&code, address, function->is_thumb, &instruction);) {
		address += instruction.length;
		if (instruction.has_target ? is_stub(ways, instruction.target)
					   : may_use_slot(ways, &code, address, &instruction))
			return true;
	}
	return false;
}

static uint64_t hash_stem(const char *name)
{
	return hash_bytes(name, strcspn(name, "."));
}

/* -finstrument-functions names the function of the source, from any copy such as parse.part.0. */
static void find_hooked(const struct hook_ways *ways, bool by_stem, struct map *hooked)
{
	vector_for_each(symbol, &binary_symbols(ways->binary)->all) {
		if (symbol->is_plt || !calls_hook(ways, symbol))
			continue;
		map_set(hooked, symbol->address, true);
		if (by_stem && strchr(symbol->name, '.'))
			map_set(hooked, hash_stem(symbol->name), true);
	}
}

void hooks_split_functions(const struct subject *subject, site_list *functions, site_list *without)
{
	const bool names_source = subject_imports(subject, "__cyg_profile_func_enter");
	CLEANUP(hook_ways_fini) struct hook_ways ways = { .binary = subject->binary };
	CLEANUP(map_fini) struct map hooked = { 0 }; /* addresses, and the hashes of stems */
	size_t kept = 0;

	find_ways(&ways);
	find_hooked(&ways, names_source, &hooked);
	vector_for_each(function, functions) {
		if (hooked.count && !map_get(&hooked, function->address) &&
		    !map_get(&hooked, hash_stem(function->symbol)))
			vector_push(without, *function);
		else if (!names_source || !strchr(function->symbol, '.'))
			functions->items[kept++] = *function;
	}
	functions->count = kept;
}
