/*
 * Looks addresses up in one unit's .debug_line, in a single pass. libdw stores and sorts every row
 * first, which was two fifths of the time of naming a large C++ program.
 */
#pragma once

#include "base/buffer.h"
#include "image/elf/elf.h"

/* A file or folder of the table. */
struct line_path {
	const char *name; /* NULL if it cannot be read */
	uint64_t folder;
};

typedef VECTOR(struct line_path) line_path_list;

struct line_table {
	struct cursor program;
	const uint8_t *operand_counts; /* of the standard opcodes, from 1 */
	uint8_t opcode_base;
	uint8_t instruction_size;
	uint8_t line_range;
	int8_t line_base;
	line_path_list folders;
	line_path_list files;
};

struct line_query {
	uint64_t address;
	uint64_t file;
	uint32_t line;
	bool is_found;
};

typedef VECTOR(struct line_query) line_query_list;

/* `dwarf` has the sections unpacked. A damaged table is left empty. `folder` is the unit's. */
void line_table_init(struct line_table *table, const struct elf_file *dwarf, uint64_t offset,
		     const char *folder);
void line_table_fini(struct line_table *table);

/* The queries are sorted by address. `code` tells which rows are of code that the linker kept. */
void line_table_find(const struct line_table *table, const struct elf_file *code,
		     const line_query_list *queries);

/* The path of a file with its folder, made in `room`, or NULL. It may be relative. */
const char *line_table_path(const struct line_table *table, uint64_t file, struct buffer *room);
