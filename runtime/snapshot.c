#include "runtime/snapshot.h"

#include <endian.h>
#include <stdlib.h>

enum {
	BLOCK_SIZE = 512, /* divides every page size, so a block is there whole or not at all */
	BLOCK_LIMIT = 8192,
	ALLOWANCE = 8 * 1024 * 1024,
	PIECE_LIMIT = 512,
};

void snapshot_fini(struct snapshot *snapshot)
{
	vector_fini(&snapshot->blocks);
	buffer_fini(&snapshot->bytes);
	map_fini(&snapshot->indexes);
	map_fini(&snapshot->hints);
}

/* Returns how many of the blocks it got, from the first on. */
static size_t fetch_blocks(struct snapshot *snapshot, const uint64_t *numbers, size_t count)
{
	struct iovec pieces[PIECE_LIMIT];
	size_t piece_count = 0, taken = 0;

	count = MIN(count, BLOCK_LIMIT - snapshot->blocks.count);
	for (; taken < count && numbers[taken] <= UINTPTR_MAX / BLOCK_SIZE; taken++) {
		if (taken && numbers[taken] == numbers[taken - 1] + 1)
			pieces[piece_count - 1].iov_len += BLOCK_SIZE;
		else if (piece_count < PIECE_LIMIT)
			pieces[piece_count++] = (struct iovec){
				.iov_base = (void *)(uintptr_t)(numbers[taken] * BLOCK_SIZE),
				.iov_len = BLOCK_SIZE,
			};
		else
			break;
	}
	if (!taken)
		return 0;

	const size_t size = taken * BLOCK_SIZE;
	uint8_t *into = buffer_reserve(&snapshot->bytes, size);
	const size_t got =
		snapshot->fetch(snapshot->tid, pieces, piece_count, into, size) / BLOCK_SIZE;

	snapshot->bytes.size += got * BLOCK_SIZE;
	for (size_t i = 0; i < got; i++) {
		vector_push(&snapshot->blocks, (struct snapshot_block){ .number = numbers[i] });
		map_set(&snapshot->indexes, numbers[i], snapshot->blocks.count);
	}
	return got;
}

void snapshot_begin(struct snapshot *snapshot, memory_fetcher *fetch, uint32_t tid,
		    uint8_t word_size, const block_list *likely)
{
	vector_for_each(block, &snapshot->blocks)
		map_set(&snapshot->indexes, block->number, 0);
	snapshot->blocks.count = 0;
	buffer_clear(&snapshot->bytes);
	snapshot->fetch = fetch;
	snapshot->tid = tid;
	snapshot->word_size = word_size;
	snapshot->failed = false;
	snapshot->allowance = ALLOWANCE;
	for (size_t done = 0, got = 1; got && done < likely->count; done += got)
		got = fetch_blocks(snapshot, likely->items + done, likely->count - done);
}

static int compare_numbers(const void *left, const void *right)
{
	return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

void snapshot_list_used(const struct snapshot *snapshot, block_list *used)
{
	bool is_sorted = true;

	used->count = 0;
	vector_for_each(block, &snapshot->blocks) {
		if (!block->is_used)
			continue;
		is_sorted = is_sorted && (!used->count || vector_last(used) < block->number);
		vector_push(used, block->number);
	}
	if (!is_sorted)
		vector_sort(used, compare_numbers);
}

/* The block's bytes, until the next call; or NULL. */
static const uint8_t *find_block(struct snapshot *snapshot, uint64_t number)
{
	if (snapshot->last >= snapshot->blocks.count ||
	    snapshot->blocks.items[snapshot->last].number != number) {
		const size_t known = (size_t)map_get(&snapshot->indexes, number);

		if (!known && !fetch_blocks(snapshot, &number, 1))
			return NULL;
		snapshot->last = (known ?: snapshot->blocks.count) - 1;
	}
	snapshot->blocks.items[snapshot->last].is_used = true;
	return snapshot->bytes.bytes + snapshot->last * BLOCK_SIZE;
}

bool snapshot_copy(struct snapshot *snapshot, uint64_t address, void *into, size_t size)
{
	uint8_t *at = into;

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

	snapshot->allowance -= size;
	snapshot->failed = !block;
	if (block)
		memcpy(&number, block + skipped, sizeof number);
	return le64toh(number) & UINT64_MAX >> 8 * (sizeof number - size);
}
