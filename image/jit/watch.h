/*
 * Notices when sampled JIT code is replaced. A map that is written late, as Java's is at its exit,
 * names only the last code at each address, and must not lend that name to earlier samples.
 */
#pragma once

#include "base/map.h"
#include "base/vector.h"

enum {
	JIT_BLOCK_SIZE = 32
};

struct jit_block {
	uint64_t address;
	uint8_t bytes[JIT_BLOCK_SIZE];
};

struct jit_change {
	uint64_t address; /* of a block */
	uint64_t seen_ns;
};

/* All zero watches nothing. */
struct jit_watch {
	VECTOR(struct jit_block) blocks;
	struct map addresses;
	size_t read_count; /* the blocks from here on are new */
	size_t next;	   /* to read again */
	uint64_t due_ns;
	VECTOR(struct jit_change) changes; /* by address */
};

void jit_watch_fini(struct jit_watch *watch);
void jit_watch_add(struct jit_watch *watch, uint64_t address);

/* Reads the new blocks, and now and then some of the others. */
void jit_watch_read(struct jit_watch *watch, uint32_t pid);

/* When code in a range was last seen to have been replaced, or 0. */
uint64_t jit_watch_last_change(const struct jit_watch *watch, uint64_t address, uint64_t size);
