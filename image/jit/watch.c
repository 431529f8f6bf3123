#include "image/jit/watch.h"

#include "base/clock.h"
#include "base/sorted.h"

#include <sys/uio.h>

#define INTERVAL_NS (25 * NS_PER_MS)

enum {
	BLOCK_LIMIT = 64 * 1024,
	BLOCKS_PER_READ = 128,
};

void jit_watch_fini(struct jit_watch *watch)
{
	vector_fini(&watch->blocks);
	map_fini(&watch->addresses);
	vector_fini(&watch->changes);
}

void jit_watch_add(struct jit_watch *watch, uint64_t address)
{
	address -= address % JIT_BLOCK_SIZE;
	if (watch->blocks.count < BLOCK_LIMIT && map_add(&watch->addresses, address, 1) == 1)
		vector_push(&watch->blocks, (struct jit_block){ .address = address });
}

/* Runtimes patch calls and constants in code that lives on, but that changes few bytes. */
static bool is_other_code(const uint8_t *before, const uint8_t *after)
{
	unsigned used = 0, changed = 0;

	for (size_t i = 0; i < JIT_BLOCK_SIZE; i++) {
		used += before[i] != 0;
		changed += before[i] && before[i] != after[i];
	}
	return 2 * changed > used;
}

static void note_change(struct jit_watch *watch, uint64_t address)
{
	const size_t index = sorted_count_below(&watch->changes, address);

	if (index == watch->changes.count || watch->changes.items[index].address != address) {
		vector_extend_to(&watch->changes, watch->changes.count + 1);
		memmove(watch->changes.items + index + 1, watch->changes.items + index,
			(watch->changes.count - index - 1) * sizeof *watch->changes.items);
	}
	watch->changes.items[index] =
		(struct jit_change){ .address = address, .seen_ns = clock_now_ns() };
}

/* Reads some of the blocks from `first` to before `end`, and says where to go on. */
static size_t read_blocks(struct jit_watch *watch, uint32_t pid, size_t first, size_t end)
{
	const size_t count = MIN(end - first, BLOCKS_PER_READ);
	struct jit_block *blocks = watch->blocks.items + first;
	uint8_t bytes[BLOCKS_PER_READ][JIT_BLOCK_SIZE];
	struct iovec remote[BLOCKS_PER_READ];
	const struct iovec local = { .iov_base = bytes, .iov_len = count * JIT_BLOCK_SIZE };

	for (size_t i = 0; i < count; i++)
		remote[i] = (struct iovec){ .iov_base = (void *)(uintptr_t)blocks[i].address,
					    .iov_len = JIT_BLOCK_SIZE };
	const ssize_t got = process_vm_readv((pid_t)pid, &local, 1, remote, count, 0);
	const size_t read = (size_t)MAX(got, 0) / JIT_BLOCK_SIZE;

	for (size_t i = 0; i < read; i++) {
		if (is_other_code(blocks[i].bytes, bytes[i]))
			note_change(watch, blocks[i].address);
		memcpy(blocks[i].bytes, bytes[i], JIT_BLOCK_SIZE);
	}
	/* The call stops at the first block that is no longer mapped. */
	return first + MIN(read + 1, count);
}

void jit_watch_read(struct jit_watch *watch, uint32_t pid)
{
	if (watch->read_count && clock_now_ns() >= watch->due_ns) {
		watch->next =
			read_blocks(watch, pid, watch->next, watch->read_count) % watch->read_count;
		watch->due_ns = clock_now_ns() + INTERVAL_NS;
	}
	while (watch->read_count < watch->blocks.count)
		watch->read_count = read_blocks(watch, pid, watch->read_count, watch->blocks.count);
}

uint64_t jit_watch_last_change(const struct jit_watch *watch, uint64_t address, uint64_t size)
{
	uint64_t last = 0;

	for (size_t i = sorted_count_below(&watch->changes, address - address % JIT_BLOCK_SIZE);
	     i < watch->changes.count && watch->changes.items[i].address < address + size; i++)
		last = MAX(last, watch->changes.items[i].seen_ns);
	return last;
}
