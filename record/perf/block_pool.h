/*
 * Memory for the backlog. It is mapped once, since malloc has locks that a thread which has lost
 * its CPU may hold. Only a few blocks stay resident while they are spare.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
	POOL_BLOCK_SIZE = 128 * 1024,
	POOL_BLOCK_LIMIT = 512,
};

struct block_pool {
	uint8_t *memory;
	size_t capacity;
	uint16_t spare[POOL_BLOCK_LIMIT]; /* the resident ones last */
	size_t spare_count;
	size_t resident_count; /* of the spare ones; atomic */
};

void block_pool_init(struct block_pool *pool);
void block_pool_fini(struct block_pool *pool);

/* One must be spare. */
void *block_pool_take(struct block_pool *pool);

/* The slow half of giving a block back, which needs no lock. True if it stays resident. */
bool block_pool_prepare(const struct block_pool *pool, void *block);
void block_pool_give(struct block_pool *pool, void *block, bool is_resident);
