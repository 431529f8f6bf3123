#include "image/elf/tables.h"

#include "base/text.h"

static size_t symbol_size(const struct elf_file *file)
{
	return file->word_size == 4 ? sizeof(Elf32_Sym) : sizeof(Elf64_Sym);
}

struct elf_symbol_table elf_symbol_table_of(const struct elf_file *file,
					    const struct elf_section *section)
{
	struct elf_symbol_table table = {
		.file = file,
		.entries = elf_file_section_bytes(file, section),
		.names = elf_file_linked_bytes(file, section),
	};

	while (table.names.end > table.names.at && table.names.end[-1])
		table.names.end--;
	table.count = cursor_left(&table.entries) / symbol_size(file);
	return table;
}

struct elf_symbol_table elf_symbol_table_for(const struct elf_file *file,
					     const struct elf_section *relocations)
{
	const uint32_t link = relocations->link;

	return elf_symbol_table_of(
		file, link && link < file->sections.count ? &file->sections.items[link] : NULL);
}

struct elf_symbol elf_symbol_at(const struct elf_symbol_table *table, size_t index)
{
	const struct elf_file *file = table->file;
	struct cursor entry = table->entries;
	struct elf_symbol symbol = { 0 };

	cursor_skip(&entry, (uint64_t)index * symbol_size(file));
	const uint32_t name = cursor_u32(&entry);

	if (file->word_size == 4) {
		symbol.address = cursor_u32(&entry);
		symbol.size = cursor_u32(&entry);
	}
	const uint8_t info = cursor_u8(&entry);

	const uint8_t other = cursor_u8(&entry);
	const uint16_t section = cursor_u16(&entry);

	if (file->word_size == 8) {
		symbol.address = cursor_u64(&entry);
		symbol.size = cursor_u64(&entry);
	}
	symbol.name = name < cursor_left(&table->names) ? (const char *)table->names.at + name : "";
	symbol.type = GELF_ST_TYPE(info);
	symbol.binding = GELF_ST_BIND(info);
	symbol.is_defined = section != SHN_UNDEF;
	symbol.is_hidden = GELF_ST_VISIBILITY(other) == STV_HIDDEN;
	if (symbol.is_defined && section < SHN_LORESERVE && section < file->sections.count)
		symbol.section = &file->sections.items[section];
	if (symbol.section && file->type == ET_REL)
		symbol.address += symbol.section->address;
	return symbol;
}

bool elf_symbol_find(const struct elf_file *file, const char *name, uint64_t *address)
{
	const struct elf_symbol_table table =
		elf_symbol_table_of(file, elf_file_section(file, ".symtab"));

	for (size_t i = 0; i < table.count; i++) {
		const struct elf_symbol symbol = elf_symbol_at(&table, i);

		if (symbol.is_defined && text_equal(symbol.name, name)) {
			*address = symbol.address;
			return true;
		}
	}
	return false;
}

bool elf_relocation_next(const struct elf_file *file, const struct elf_section *section,
			 struct cursor *entries, struct elf_relocation *relocation)
{
	const unsigned type_bits = file->word_size == 4 ? 8 : 32;

	relocation->offset = cursor_word(entries, file->word_size);
	const uint64_t info = cursor_word(entries, file->word_size);

	relocation->type = (uint32_t)(info & ((UINT64_C(1) << type_bits) - 1));
	relocation->symbol = (uint32_t)(info >> type_bits);
	relocation->has_addend = section->type == SHT_RELA;
	relocation->addend = relocation->has_addend ? cursor_word(entries, file->word_size) : 0;
	return !entries->failed;
}
