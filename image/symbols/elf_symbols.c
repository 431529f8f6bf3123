#include "image/symbols/elf_symbols.h"

#include "arch/arch.h"
#include "base/text.h"
#include "image/elf/tables.h"

enum {
	VERSION_IS_HIDDEN = 0x8000
};

static void add_mark(struct symbols *symbols, const struct elf_symbol *entry)
{
	const char letter = entry->name[1];
	const enum code_kind kind = letter == 't'   ? CODE_THUMB
				    : letter == 'd' ? CODE_DATA
						    : CODE_NATIVE;

	vector_push(&symbols->marks, (struct code_mark){ entry->address, kind });
}

static enum symbol_binding binding_of(const struct elf_symbol *entry)
{
	if (entry->type == STT_NOTYPE)
		return SYMBOL_LABEL;
	if (entry->binding == STB_LOCAL)
		return SYMBOL_LOCAL;
	return entry->binding == STB_WEAK ? SYMBOL_WEAK : SYMBOL_GLOBAL;
}

/* .symtab spells versions into names: NAME@@CURRENT and NAME@OBSOLETE. */
static void strip_version(struct symbols *symbols, struct symbol *symbol)
{
	const char *version = strchr(symbol->name, '@');

	if (!version || version == symbol->name)
		return;
	if (version[1] != '@')
		symbol->binding = MAX(symbol->binding, SYMBOL_OBSOLETE);
	symbol->name = symbols_keep_name(symbols, symbol->name, (size_t)(version - symbol->name));
}

static bool make_symbol(const struct elf_file *file, const struct elf_symbol *entry,
			struct symbol *symbol)
{
	const bool is_thumb = (entry->address & 1) && arch_traits(file->arch)->has_thumb;
	uint64_t size = entry->size;

	*symbol = (struct symbol){
		.address = entry->address - is_thumb,
		.name = entry->name,
		.binding = (uint8_t)binding_of(entry),
		.is_thumb = is_thumb,
		.is_indirect = entry->type == STT_GNU_IFUNC,
		.is_unsized = !size,
	};
	if (!size) {
		if (!entry->section ||
		    symbol->address - entry->section->address >= entry->section->size)
			return false;
		size = entry->section->address + entry->section->size - symbol->address;
	}
	symbol->size = (uint32_t)MIN(size, UINT32_MAX);
	return true;
}

static bool names_code(const struct elf_symbol *entry)
{
	if (entry->type == STT_FUNC || entry->type == STT_GNU_IFUNC)
		return entry->is_defined;
	return entry->type == STT_NOTYPE && entry->section && elf_section_is_code(entry->section) &&
	       !text_starts_with(entry->name, ".L");
}

/* A static PIE has a .dynsym too, with only the null entry. A debug file keeps its size. */
static bool is_static_program(const struct elf_file *file)
{
	vector_for_each(section, &file->sections)
		if (text_equal(section->name, ".dynsym"))
			return section->size <= sizeof(Elf64_Sym);
	return true;
}

void symbols_add_table(struct symbols *symbols, const struct elf_file *file, const char *name)
{
	const struct elf_section *section = elf_file_section(file, name);
	const struct elf_symbol_table table = elf_symbol_table_of(file, section);
	const bool is_dynamic = section && section->type == SHT_DYNSYM;
	struct cursor versions = elf_file_section_bytes(
		file, is_dynamic ? elf_file_section(file, ".gnu.version") : NULL);
	const bool is_static = is_static_program(file);
	bool is_past_sources = false;

	for (size_t i = 0; i < table.count; i++) {
		struct elf_symbol entry = elf_symbol_at(&table, i);
		const bool is_obsolete = cursor_u16(&versions) & VERSION_IS_HIDDEN;
		struct symbol symbol;

		if (entry.type == STT_FILE)
			is_past_sources = !*entry.name;
		if (!names_code(&entry))
			continue;
		/*
		 * libc.a hides public names such as raise, and linkers make those local. bfd lists
		 * them after a file with no name, and the others leave them marked as hidden.
		 */
		if (is_static && entry.binding == STB_LOCAL && (is_past_sources || entry.is_hidden))
			entry.binding = STB_GLOBAL;
		if (entry.type == STT_NOTYPE && entry.name[0] == '$' &&
		    arch_has_mapping_symbols(file->machine)) {
			add_mark(symbols, &entry);
		} else if (make_symbol(file, &entry, &symbol) && (is_dynamic || *symbol.name)) {
			/* Unlike .symtab, .dynsym can be read without touching its strings. */
			if (is_obsolete)
				symbol.binding = MAX(symbol.binding, SYMBOL_OBSOLETE);
			if (!is_dynamic)
				strip_version(symbols, &symbol);
			vector_push(&symbols->all, symbol);
		}
	}
}
