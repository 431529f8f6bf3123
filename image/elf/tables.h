/* The entries of an ELF file's symbol and relocation tables, of either class and byte order. */
#pragma once

#include "image/elf/elf.h"

struct elf_symbol_table {
	const struct elf_file *file;
	struct cursor entries;
	struct cursor names; /* ends in a NUL, or is empty */
	size_t count;
};

struct elf_symbol {
	const char *name;
	uint64_t address; /* in a module too; with the Thumb bit */
	uint64_t size;
	uint8_t type;	 /* STT_* */
	uint8_t binding; /* STB_* */
	bool is_defined;
	bool is_hidden;
	const struct elf_section *section; /* NULL unless the file has its header */
};

struct elf_relocation {
	uint64_t offset;
	uint32_t type;
	uint32_t symbol;
	bool has_addend;
	uint64_t addend;
};

/* Empty for NULL. */
struct elf_symbol_table elf_symbol_table_of(const struct elf_file *file,
					    const struct elf_section *section);

/* The table that a relocation section refers to. */
struct elf_symbol_table elf_symbol_table_for(const struct elf_file *file,
					     const struct elf_section *relocations);

/* An index beyond the table gives an undefined symbol with no name. */
struct elf_symbol elf_symbol_at(const struct elf_symbol_table *table, size_t index);

/* Looks through .symtab for a symbol of any type. */
bool elf_symbol_find(const struct elf_file *file, const char *name, uint64_t *address);

static inline bool elf_section_has_relocations(const struct elf_section *section)
{
	return section->type == SHT_REL || section->type == SHT_RELA;
}

/* Reads the next entry from the bytes of a relocation section, or returns false at their end. */
bool elf_relocation_next(const struct elf_file *file, const struct elf_section *section,
			 struct cursor *entries, struct elf_relocation *relocation);
