#include "record/perf/block_pool.h"

#include "base/macros.h"
#include "base/memory.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
	LEAST_CAPACITY = 8,
	RESIDENT_LIMIT = 4,
	MEMORY_SHARE_DIVISOR = 16,
};

void block_pool_init(struct block_pool *pool)
{
	const uint64_t memory = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)getpagesize();
	const uint64_t share = memory / MEMORY_SHARE_DIVISOR / POOL_BLOCK_SIZE;

	*pool = (struct block_pool){ .capacity = (size_t)MIN(MAX(share, LEAST_CAPACITY),
							     POOL_BLOCK_LIMIT) };
	while ((pool->memory = mmap(NULL, pool->capacity * POOL_BLOCK_SIZE, PROT_READ | PROT_WRITE,
				    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)) ==
	       MAP_FAILED)
		if ((pool->capacity /= 2) < LEAST_CAPACITY)
			memory_exhausted();
	madvise(pool->memory, pool->capacity * POOL_BLOCK_SIZE, MADV_NOHUGEPAGE);
	for (; pool->spare_count < pool->capacity; pool->spare_count++)
		pool->spare[pool->spare_count] = (uint16_t)pool->spare_count;
}

void block_pool_fini(struct block_pool *pool)
{
	if (pool->memory)
		munmap(pool->memory, pool->capacity * POOL_BLOCK_SIZE);
}

void *block_pool_take(struct block_pool *pool)
{
	if (pool->resident_count)
		__atomic_sub_fetch(&pool->resident_count, 1, __ATOMIC_RELAXED);
	return pool->memory + (size_t)pool->spare[--pool->spare_count] * POOL_BLOCK_SIZE;
}

bool block_pool_prepare(const struct block_pool *pool, void *block)
{
	return __atomic_load_n(&pool->resident_count, __ATOMIC_RELAXED) < RESIDENT_LIMIT ||
	       madvise(block, POOL_BLOCK_SIZE, MADV_DONTNEED) != 0;
}

void block_pool_give(struct block_pool *pool, void *block, bool is_resident)
{
	const size_t above = is_resident ? 0 : pool->resident_count;
	uint16_t *slot = &pool->spare[pool->spare_count++ - above];

	memmove(slot + 1, slot, above * sizeof *slot);
	*slot = (uint16_t)((size_t)((uint8_t *)block - pool->memory) / POOL_BLOCK_SIZE);
	__atomic_add_fetch(&pool->resident_count, is_resident, __ATOMIC_RELAXED);
}
