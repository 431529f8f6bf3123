/*
 * Tells functions that were folded into one from the aliases of one function. In a symbol table
 * both are just names for one address, so this goes by DWARF, or else by what the names say.
 */
#include "image/naming/naming.h"

#include "base/map.h"
#include "base/text.h"
#include "image/elf/dwarf_names.h"
#include "image/symbols/shared_name.h"
#include "libsample/catalog.h"

#include <dwarf.h>

enum folding {
	FOLDING_UNKNOWN,
	FOLDING_NEVER, /* the GNU linker, bfd, cannot, and C compilers fold no global functions */
	FOLDING_POSSIBLE,
};

typedef VECTOR(const struct symbol *) symbol_list;

struct sharing {
	struct naming *naming;
	struct binary *binary;
	enum folding folding;
	struct map names;	/* by address */
	struct map definitions; /* the hashes of the names of the functions that DWARF defines */
	bool has_definitions;
};

static enum folding toolchain_folding(const struct elf_file *file)
{
	static const char *const folding_tools[] = { "LLD", "mold", "rustc" };
	const struct cursor comment =
		elf_file_section_bytes(file, elf_file_section(file, ".comment"));

	if (elf_file_section(file, ".note.gnu.gold-version"))
		return FOLDING_POSSIBLE;
	if (!cursor_left(&comment))
		return FOLDING_UNKNOWN;
	for (size_t i = 0; i < ARRAY_COUNT(folding_tools); i++)
		if (memmem(comment.at, cursor_left(&comment), folding_tools[i],
			   strlen(folding_tools[i])))
			return FOLDING_POSSIBLE;
	return FOLDING_NEVER;
}

static void add_definition(struct sharing *sharing, Dwarf_Die *die, unsigned attribute_name)
{
	Dwarf_Attribute attribute;
	const char *name = dwarf_formstring(dwarf_attr(die, attribute_name, &attribute));

	if (name)
		map_set(&sharing->definitions, symbol_hash_stem(name), true);
}

/* A function that was folded away keeps its entry, with no address. An alias never has one. */
static void read_definitions(struct sharing *sharing)
{
	Dwarf *dwarf = binary_dwarf(sharing->binary);
	Dwarf_Die unit, die;
	uint8_t type;

	sharing->has_definitions = true;
	for (Dwarf_CU *at = NULL;
	     dwarf && dwarf_get_units(dwarf, at, &at, NULL, &type, &unit, NULL) == 0;) {
		Dwarf_Die content = binary_unit_content(sharing->binary, &unit);

		/* An assembler gives every symbol an entry. */
		if (dwarf_srclang(&content) == DW_LANG_Mips_Assembler)
			continue;
		for (int end = dwarf_child(&content, &die); !end;
		     end = dwarf_siblingof(&die, &die)) {
			if (dwarf_tag(&die) != DW_TAG_subprogram ||
			    dwarf_hasattr(&die, DW_AT_declaration))
				continue;
			add_definition(sharing, &die, DW_AT_name);
			add_definition(sharing, &die, DW_AT_linkage_name);
		}
	}
}

/* One symbol for each name in the source: a constructor has two, and a clone may have more. */
static void list_candidates(const struct symbols *symbols, const struct symbol *best,
			    symbol_list *candidates)
{
	CLEANUP(buffer_fini) struct buffer name = { 0 };
	CLEANUP(map_fini) struct map seen = { 0 };

	for (const struct symbol *symbol = best;
	     symbol < symbols->all.items + symbols->all.count && symbol->address == best->address;
	     symbol++) {
		if (symbol->is_unsized || symbol->is_indirect || symbol->size != best->size ||
		    symbol->binding == SYMBOL_LABEL || symbol->binding == SYMBOL_OBSOLETE)
			continue;
		source_name_of(&name, symbol->name, false);
		if (map_add(&seen, hash_bytes(name.bytes, name.size), 1) == 1)
			vector_push(candidates, symbol);
	}
}

/* C libraries give a function a reserved name, such as __libc_free or _IO_puts, and weak ones. */
static bool looks_like_alias(const struct symbol *symbol)
{
	const char *name = symbol->name;

	return symbol->binding == SYMBOL_WEAK ||
	       (name[0] == '_' && (name[1] == '_' || (name[1] >= 'A' && name[1] <= 'Z')));
}

/* Inside a library the weak name is local, as in the loader, where mmap stands beside __mmap. */
static bool has_reserved_twin(const symbol_list *candidates, const struct symbol *symbol)
{
	vector_for_each(other, candidates)
		if (text_starts_with((*other)->name, "__") &&
		    text_equal((*other)->name + 2, symbol->name))
			return true;
	return false;
}

/* A compiler folds only functions whose address nobody outside can compare. */
static void choose_by_symbols(const struct sharing *sharing, const symbol_list *candidates,
			      symbol_list *members)
{
	bool has_global = false;

	vector_for_each(symbol, candidates) {
		if (!symbol_is_mangled((*symbol)->name)) {
			const bool is_global = (*symbol)->binding == SYMBOL_GLOBAL;

			if (looks_like_alias(*symbol) || has_reserved_twin(candidates, *symbol) ||
			    (is_global && has_global && sharing->folding == FOLDING_NEVER))
				continue;
			has_global |= is_global;
		}
		vector_push(members, *symbol);
	}
}

/* Leaves `members` as it is if DWARF knows none of the candidates. */
static void choose_by_dwarf(struct sharing *sharing, const symbol_list *candidates,
			    symbol_list *members)
{
	CLEANUP(vector_fini) symbol_list defined = { 0 };
	bool is_known = false;

	vector_for_each(symbol, candidates) {
		if (!symbol_is_mangled((*symbol)->name)) {
			if (!sharing->has_definitions)
				read_definitions(sharing);
			if (!map_get(&sharing->definitions, symbol_hash_stem((*symbol)->name)))
				continue;
			is_known = true;
		}
		vector_push(&defined, *symbol);
	}
	if (!is_known)
		return;
	members->count = 0;
	vector_for_each(symbol, &defined)
		vector_push(members, *symbol);
}

static int compare_names(const void *left, const void *right)
{
	const struct symbol *const *a = left, *const *b = right;

	return strcmp((*a)->name, (*b)->name);
}

static const char *make_name(struct sharing *sharing, const struct symbol *best)
{
	CLEANUP(vector_fini) symbol_list candidates = { 0 };
	CLEANUP(vector_fini) symbol_list members = { 0 };
	CLEANUP(buffer_fini) struct buffer name = { 0 };

	list_candidates(binary_symbols(sharing->binary), best, &candidates);
	if (candidates.count < 2)
		return best->name;
	choose_by_symbols(sharing, &candidates, &members);
	if (members.count > 1 || sharing->folding == FOLDING_POSSIBLE)
		choose_by_dwarf(sharing, &candidates, &members);
	if (members.count < 2)
		return best->name;
	vector_sort(&members, compare_names);
	vector_for_each(member, &members)
		if (name.size + strlen((*member)->name) + sizeof SHARED_PREFIX < NAME_LENGTH_LIMIT)
			buffer_printf(&name, "%s%s", name.size ? SHARED_SEPARATOR : SHARED_PREFIX,
				      (*member)->name);
	return name.size ? naming_keep(sharing->naming, buffer_text(&name)) : best->name;
}

static const char *name_at(struct sharing *sharing, uint64_t address, const char *name)
{
	const struct symbols *symbols = binary_symbols(sharing->binary);
	const struct symbol *best = symbols_find(symbols, address);

	if (!best || best->name != name || best == &vector_last(&symbols->all) ||
	    best[1].address != best->address)
		return name;
	if (!map_get(&sharing->names, best->address))
		map_set_pointer(&sharing->names, best->address, make_name(sharing, best));
	return map_get_pointer(&sharing->names, best->address);
}

void naming_find_shared(struct naming *naming, struct binary *binary)
{
	const struct elf_file *file = binary_file(binary);
	struct sharing sharing = { .naming = naming,
				   .binary = binary,
				   .folding = toolchain_folding(file) };
	uint64_t called;

	vector_for_each(lookup, &naming->lookups) {
		if (lookup->has_address && lookup->function)
			lookup->function = name_at(&sharing, lookup->address, lookup->function);
		if (lookup->called &&
		    elf_file_offset_to_address(file, lookup->called_offset, &called))
			lookup->called = name_at(&sharing, called, lookup->called);
	}
	map_fini(&sharing.names);
	map_fini(&sharing.definitions);
}
