/*
 * The reading side of a recording's tables: definitions are interned into the catalog, and the
 * file's numbers are turned into its ids. A number that was never defined fails the cursor.
 */
#pragma once

#include "libsample/format.h"

#define TABLE_SIZE_LIMIT_NAME "the size of a table"

typedef VECTOR(uint32_t) id_table;

struct table_reader {
	struct catalog *catalog;
	struct format_context context;
	id_table strings, counters, images, places, frames, stacks; /* by the file's number */
	VECTOR(struct task) tasks;
	VECTOR(uint16_t) stack_depths;
	VECTOR(uint16_t) place_depths;
	size_t same_stacks;	  /* how many of the first numbers equal their ids */
	const char *limit_passed; /* names the limit, when that is why a cursor failed */
	bool is_counted;	  /* a census has looked as far as the next reset */
};

void table_reader_init(struct table_reader *tables, struct catalog *catalog);
void table_reader_fini(struct table_reader *tables);

/* Takes in a record that defines something, and ignores any other. */
void table_reader_define(struct table_reader *tables, uint64_t kind, struct cursor *body);

/* The first file that is read needs no lookup, which in a large table would miss the cache. */
static inline stack_id table_reader_stack(const struct table_reader *tables, size_t number)
{
	return number < tables->same_stacks ? (stack_id)number : tables->stacks.items[number];
}

/* A varint below `limit`, or 0 with the cursor failed. */
static inline uint32_t read_below(struct cursor *in, uint64_t limit)
{
	const uint64_t value = cursor_varint(in);

	if (LIKELY(value < limit))
		return (uint32_t)value;
	cursor_fail(in);
	return 0;
}

static inline uint32_t read_u32(struct cursor *in)
{
	return read_below(in, UINT64_C(1) << 32);
}

static inline uint32_t read_id(struct cursor *in, const id_table *ids)
{
	return ids->items[read_below(in, ids->count)];
}
