/*
 * The reading side of a recording's tables: definitions are interned into the catalog, and the
 * file's numbers are turned into its ids. A number that was never defined fails the cursor.
 */
#pragma once

#include "libsample/format.h"

typedef VECTOR(uint32_t) id_table;

/* What a later version of cgprof may add to the format. */
enum unknown_kind {
	UNKNOWN_ARCH,
	UNKNOWN_EVENT,
	UNKNOWN_IMAGE,
	UNKNOWN_KIND_COUNT,
};

/* The first number of each sort that this version does not know, or 0. */
struct unknown_kinds {
	uint32_t numbers[UNKNOWN_KIND_COUNT];
};

/* In `counters`, for a counter of an unknown kind. It is not in the catalog. */
#define COUNTER_SKIPPED UINT32_MAX

struct table_reader {
	struct catalog *catalog;
	struct format_context context;
	id_table strings, counters, images, places, frames, stacks; /* by the file's number */
	VECTOR(struct task) tasks;
	VECTOR(uint16_t) stack_depths;
	VECTOR(uint16_t) place_depths;
	size_t same_stacks;	  /* how many of the first numbers equal their ids */
	const char *limit_passed; /* names the limit, when that is why a cursor failed */
	size_t definition_count;  /* see DEFINITION_LIMIT */
	uint64_t use_count;
	struct unknown_kinds *unknown;
};

/* Borrows both. */
void table_reader_init(struct table_reader *tables, struct catalog *catalog,
		       struct unknown_kinds *unknown);
void table_reader_fini(struct table_reader *tables);

/* Takes in a record that defines something, and ignores any other. */
void table_reader_define(struct table_reader *tables, uint64_t kind, struct cursor *body);

/* Notes a number that is none of the `count` known ones. */
static inline bool table_reader_knows(struct table_reader *tables, enum unknown_kind kind,
				      uint32_t number, uint32_t count)
{
	if (number >= count && !tables->unknown->numbers[kind])
		tables->unknown->numbers[kind] = number;
	return number < count;
}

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
