/*
 * The names that a JIT compiler gives its code, from the two formats that perf defines: the text
 * of /tmp/perf-PID.map, and the records of jit-PID.dump. Both files grow while they are read.
 */
#pragma once

#include "base/cursor.h"
#include "base/map.h"
#include "base/string_set.h"

enum {
	JIT_SYMBOL_LIMIT = 4 * 1024 * 1024, /* for one process */
	JIT_PIECE_SIZE = 128 * 1024, /* room for the longest line, or a record up to its code */
};

/* It holds from its offset in a function to that of the next. */
struct jit_line {
	uint32_t offset;
	uint32_t line;
	string_id file;
};

struct jit_symbol {
	uint64_t address;
	uint32_t size;
	string_id name;
	uint64_t earliest; /* as in a stored symbol. Parsing gives only a record's time, as `latest`
			    */
	uint64_t latest;
	uint32_t first_line; /* an index in the table's lines */
	uint32_t line_count;
};

/* All zero is an empty table. */
struct jit_table {
	VECTOR(struct jit_symbol) symbols; /* in order of arrival */
	struct string_set names;
	struct map dumped; /* a dump's code index -> the symbol's index, plus 1 */
	VECTOR(struct jit_line) lines;
	size_t owned_lines;	/* the rest wait for the record of their code */
	uint64_t lines_address; /* of that code */
	bool dump_is_of_v8;
	bool has_dump_header;
	bool dump_is_big_endian;
	bool dump_counts_cycles; /* in place of nanoseconds */
	uint64_t latest_line_ns;
	uint64_t line_count;
	uint64_t odd_line_count; /* those of the map that are not understood */
	uint64_t first_odd_line;
};

void jit_table_fini(struct jit_table *table);

/* Each parses a piece of its file, and says how much further the next piece starts. */
uint64_t jit_table_parse_map(struct jit_table *table, struct cursor piece);
uint64_t jit_table_parse_dump(struct jit_table *table, struct cursor piece);

/* One line of a map, for a last one that has no end. */
void jit_table_parse_map_line(struct jit_table *table, struct cursor line);
