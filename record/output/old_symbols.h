/*
 * The stored symbols from before a file began. A recorder gathers them for as long as it lives, so
 * a later file repeats only those that it needs: each of the kernel's that a frame lies in, and
 * all of any other image that it uses, since those may overlap and their order matters.
 */
#pragma once

#include "base/map.h"
#include "libsample/writer.h"

struct old_kernel_symbol {
	uint64_t offset;
	uint32_t index; /* in the catalog */
	bool is_written;
};

typedef VECTOR(uint32_t) symbol_indexes;

struct old_symbols {
	const struct catalog *catalog;
	struct writer *writer;
	VECTOR(struct old_kernel_symbol) kernel; /* by offset */
	struct map others;			 /* unused image -> its symbol_indexes */
	uint32_t seen_symbols;			 /* of the catalog's */
	VECTOR(bool) seen_stacks;
	uint32_t generation; /* of the catalog, for `seen_stacks` */
};

/* Takes over, from a new writer, the symbols that the catalog has now. */
void old_symbols_init(struct old_symbols *old, const struct catalog *catalog,
		      struct writer *writer);
void old_symbols_fini(struct old_symbols *old);

/* Writes those that must precede the newer symbols. Call it before the writer gives a chunk. */
void old_symbols_catch_up(struct old_symbols *old);

/* Does that, and writes those that the event needs. Call it before the writer takes the event. */
void old_symbols_provide(struct old_symbols *old, const struct event *event);
