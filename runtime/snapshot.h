/*
 * A process's memory at one instant, fetched in small blocks as it is asked for.
 *
 * A system call costs several times what one more block in it does, and a thread's next sample
 * mostly needs the same blocks, so those are fetched in one call first. No bytes outlast an
 * instant. As with a cursor, a bad read yields zeros and sets `failed`. So does too much reading,
 * which bounds the work that a hostile process can cause. All zero is ready for snapshot_begin().
 */
#pragma once

#include "base/buffer.h"
#include "base/map.h"
#include "base/vector.h"

#include <sys/uio.h>

/* Reads the pieces, end to end, up to the first that is not there; returns how many bytes. */
typedef size_t memory_fetcher(uint32_t tid, const struct iovec *pieces, size_t count, void *into,
			      size_t size);

struct snapshot_block {
	uint64_t number; /* its address over the size of a block */
	bool is_used;
	uint8_t credit; /* grows with each instant that uses it, and shrinks with any other */
};

typedef VECTOR(struct snapshot_block) block_list;

struct snapshot_read {
	uint64_t address;
	size_t size;
};

struct snapshot {
	memory_fetcher *fetch;
	uint32_t tid;
	uint8_t word_size;
	bool failed;
	size_t allowance; /* the bytes that may still be asked for */

	block_list blocks;
	struct buffer bytes; /* theirs, in order */
	struct map indexes;  /* by number: the index plus 1 */
	size_t last;	     /* the index that was used last */

	bool logs_reads;
	VECTOR(struct snapshot_read) reads; /* then, of this instant */

	struct map hints; /* the runtime's own, for any process; it must check what they say */
};

void snapshot_fini(struct snapshot *snapshot);

/* Starts a new instant of a little-endian process, and fetches the `likely` blocks. */
void snapshot_begin(struct snapshot *snapshot, memory_fetcher *fetch, uint32_t tid,
		    uint8_t word_size, const block_list *likely);

/* Replaces `likely` with the blocks that were needed now, or often of late. */
void snapshot_list_likely(const struct snapshot *snapshot, block_list *likely);

bool snapshot_copy(struct snapshot *snapshot, uint64_t address, void *into, size_t size);

/* An unsigned integer of 1 to 8 bytes. */
uint64_t snapshot_number(struct snapshot *snapshot, uint64_t address, size_t size);

static inline uint64_t snapshot_word(struct snapshot *snapshot, uint64_t address)
{
	return snapshot_number(snapshot, address, snapshot->word_size);
}
