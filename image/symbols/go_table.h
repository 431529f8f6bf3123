/* Go's own table of functions and lines (.gopclntab), which even a stripped program keeps. */
#pragma once

#include "image/elf/elf.h"
#include "image/symbols/extents.h"
#include "image/symbols/symbols.h"

/* The parts that the header points to, each running to the end of the table. */
struct go_table {
	unsigned version; /* the minor number of the Go release that began the layout */
	unsigned word_size;
	unsigned instruction_size; /* the unit of pc deltas */
	uint64_t text_start;
	uint64_t function_count;
	struct cursor names;
	struct cursor units;
	struct cursor files;
	struct cursor values;
	struct cursor index;
	struct cursor functions;
	const uint8_t *header;
	struct cursor function_data; /* empty until go_table_open_inlines() finds it */
};

/* A call that the compiler replaced with the callee's body. */
struct go_inlined_call {
	const char *function; /* the callee; it points into the table */
	uint32_t start_line;  /* of the callee, since Go 1.20; or 0 */
	uint64_t call_site;   /* an address whose line, and own inlined call, are the caller's */
};

/* False unless the file is a Go program, of version 1.2 or later. */
bool go_table_open(struct go_table *table, const struct elf_file *file);

void go_table_add_symbols(const struct go_table *table, struct symbols *symbols);

/* The name of the function that holds an address, or NULL. It points into the table. */
const char *go_table_function_at(const struct go_table *table, uint64_t address);

/* Of all the functions together. */
struct function_bounds go_table_bounds(const struct go_table *table);

/* The first that has the name, or all zero. */
struct function_bounds go_table_find_function(const struct go_table *table, const char *name);

/* Whether C can call into Go, through cgo or purego. It reads all the names. */
bool go_table_has_callbacks(const struct go_table *table);

/* The line of the innermost code at an address, since Go 1.16. `*file` points into the table. */
bool go_table_find_line(const struct go_table *table, uint64_t address, const char **file,
			uint32_t *line);

/* The line of the `func` keyword of the function that holds an address, since Go 1.20; or 0. */
uint32_t go_table_start_line(const struct go_table *table, uint64_t address);

/* How far the function has moved sp at an address, leaving aside any change of stack. */
bool go_table_frame_size(const struct go_table *table, uint64_t address, uint64_t *size);

/* Searches the program's data for the trees of inlined calls, which are read since Go 1.18. */
void go_table_open_inlines(struct go_table *table, const struct elf_file *file);

/* The innermost inlined call at an address. Following `call_site` always comes to an end. */
bool go_table_find_inlined(const struct go_table *table, uint64_t address,
			   struct go_inlined_call *call);
