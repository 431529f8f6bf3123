#include "runtime/snapshot.h"

#include <endian.h>
#include <stdlib.h>

enum {
	BLOCK_SIZE = 512, /* divides every page size, so a block is there whole or not at all */
	BLOCK_LIMIT = 8192,
	ALLOWANCE = 8 * 1024 * 1024,
	PIECE_LIMIT = 512,
	/* The kernel looks up a page for each piece, which costs as much as copying a few blocks.
	 */
	PAGE_BLOCKS = 4096 / BLOCK_SIZE,
	BRIDGED_BLOCKS = 3,
	USE_CREDIT = 2,
	CREDIT_LIMIT = 8,
};

void snapshot_fini(struct snapshot *snapshot)
{
	vector_fini(&snapshot->blocks);
	buffer_fini(&snapshot->bytes);
	map_fini(&snapshot->indexes);
	vector_fini(&snapshot->reads);
	map_fini(&snapshot->hints);
}

static bool joins_piece(uint64_t previous, uint64_t number)
{
	return number == previous + 1 || (number - previous - 1 <= BRIDGED_BLOCKS &&
					  number / PAGE_BLOCKS == previous / PAGE_BLOCKS);
}

/* They are sorted. Returns how many of them it got, from the first on. */
static size_t fetch_blocks(struct snapshot *snapshot, const struct snapshot_block *wanted,
			   size_t count)
{
	block_list *blocks = &snapshot->blocks;
	const size_t known = blocks->count;
	struct iovec pieces[PIECE_LIMIT];
	size_t piece_count = 0, got = 0;

	for (size_t i = 0; i < count && blocks->count < BLOCK_LIMIT &&
			   wanted[i].number <= UINTPTR_MAX / BLOCK_SIZE;
	     i++) {
		uint64_t number = wanted[i].number;

		if (i && joins_piece(wanted[i - 1].number, number))
			number = wanted[i - 1].number + 1;
		else if (piece_count < PIECE_LIMIT)
			pieces[piece_count++] =
				(struct iovec){ .iov_base =
							(void *)(uintptr_t)(number * BLOCK_SIZE) };
		else
			break;
		pieces[piece_count - 1].iov_len +=
			(size_t)(wanted[i].number + 1 - number) * BLOCK_SIZE;
		for (; number < wanted[i].number; number++)
			vector_push(blocks, (struct snapshot_block){ .number = number });
		vector_push(blocks, wanted[i]);
	}
	if (!piece_count)
		return 0;

	const size_t size = (blocks->count - known) * BLOCK_SIZE;
	uint8_t *into = buffer_reserve(&snapshot->bytes, size);

	blocks->count = known + snapshot->fetch(snapshot->tid, pieces, piece_count, into, size) /
					BLOCK_SIZE;
	snapshot->bytes.size = blocks->count * BLOCK_SIZE;
	for (size_t i = known; i < blocks->count; i++) {
		map_set(&snapshot->indexes, blocks->items[i].number, i + 1);
		got += blocks->items[i].number == wanted[got].number;
	}
	return got;
}

void snapshot_begin(struct snapshot *snapshot, memory_fetcher *fetch, uint32_t tid,
		    uint8_t word_size, const block_list *likely)
{
	vector_for_each(block, &snapshot->blocks)
		map_set(&snapshot->indexes, block->number, 0);
	snapshot->blocks.count = snapshot->reads.count = 0;
	buffer_clear(&snapshot->bytes);
	snapshot->fetch = fetch;
	snapshot->tid = tid;
	snapshot->word_size = word_size;
	snapshot->failed = false;
	snapshot->allowance = ALLOWANCE;
	for (size_t done = 0, got = 1; got && done < likely->count; done += got)
		got = fetch_blocks(snapshot, likely->items + done, likely->count - done);
}

static int compare_blocks(const void *left, const void *right)
{
	const struct snapshot_block *one = left, *other = right;

	return COMPARE(one->number, other->number);
}

void snapshot_list_likely(const struct snapshot *snapshot, block_list *likely)
{
	bool is_sorted = true;

	likely->count = 0;
	vector_for_each(block, &snapshot->blocks) {
		const int credit = block->is_used ? MIN(block->credit + USE_CREDIT, CREDIT_LIMIT)
						  : block->credit - 1;

		if (credit < USE_CREDIT)
			continue;
		is_sorted =
			is_sorted && (!likely->count || vector_last(likely).number < block->number);
		vector_push(likely, (struct snapshot_block){ .number = block->number,
							     .credit = (uint8_t)credit });
	}
	if (!is_sorted)
		vector_sort(likely, compare_blocks);
}

/* The block's bytes, until the next call; or NULL. */
static const uint8_t *find_block(struct snapshot *snapshot, uint64_t number)
{
	if (snapshot->last >= snapshot->blocks.count ||
	    snapshot->blocks.items[snapshot->last].number != number) {
		const size_t known = (size_t)map_get(&snapshot->indexes, number);

		if (!known &&
		    !fetch_blocks(snapshot, &(struct snapshot_block){ .number = number }, 1))
			return NULL;
		snapshot->last = (known ?: snapshot->blocks.count) - 1;
	}
	snapshot->blocks.items[snapshot->last].is_used = true;
	return snapshot->bytes.bytes + snapshot->last * BLOCK_SIZE;
}

static void log_read(struct snapshot *snapshot, uint64_t address, size_t size)
{
	if (UNLIKELY(snapshot->logs_reads) && size && !snapshot->failed)
		vector_push(&snapshot->reads,
			    (struct snapshot_read){ .address = address, .size = size });
}

bool snapshot_copy(struct snapshot *snapshot, uint64_t address, void *into, size_t size)
{
	uint8_t *at = into;

	log_read(snapshot, address, size);
	snapshot->failed |= size > snapshot->allowance;
	snapshot->allowance -= MIN(size, snapshot->allowance);
	while (size) {
		const size_t skipped = (size_t)(address % BLOCK_SIZE);
		const size_t part = MIN(size, BLOCK_SIZE - skipped);
		const uint8_t *block =
			snapshot->failed ? NULL : find_block(snapshot, address / BLOCK_SIZE);

		if (!block) {
			memset(at, 0, size);
			snapshot->failed = true;
			break;
		}
		memcpy(at, block + skipped, part);
		at += part;
		address += part;
		size -= part;
	}
	return !snapshot->failed;
}

uint64_t snapshot_number(struct snapshot *snapshot, uint64_t address, size_t size)
{
	const size_t skipped = (size_t)(address % BLOCK_SIZE);
	uint64_t number = 0;

	if (skipped > BLOCK_SIZE - sizeof number || snapshot->failed || size > snapshot->allowance)
		return snapshot_copy(snapshot, address, &number, size) ? le64toh(number) : 0;

	/* A copy of a fixed size is one instruction. */
	const uint8_t *block = find_block(snapshot, address / BLOCK_SIZE);

	log_read(snapshot, address, size);
	snapshot->allowance -= size;
	snapshot->failed = !block;
	if (block)
		memcpy(&number, block + skipped, sizeof number);
	return le64toh(number) & UINT64_MAX >> 8 * (sizeof number - size);
}
