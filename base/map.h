/* A hash table from 64-bit keys to non-zero values, with removal. All zero is an empty map. */
#pragma once

#include "base/hash.h"

#include <stdbool.h>

struct map_entry {
	uint64_t key;
	uint64_t value; /* 0 in a free slot */
};

struct map {
	struct map_entry *entries; /* a power of two of them, at most half in use */
	size_t capacity;
	size_t count;
};

void map_fini(struct map *map);

/* Sets or replaces a value. Setting 0 removes the key. */
void map_set(struct map *map, uint64_t key, uint64_t value);

/* Visits every entry, from `*position` = 0, in no order. The map must not change meanwhile. */
const struct map_entry *map_next(const struct map *map, size_t *position);

/* The slot that holds the key, or the free one where it would go. The map must have slots. */
static inline struct map_entry *map_slot(const struct map *map, uint64_t key)
{
	const size_t mask = map->capacity - 1;
	size_t position = (size_t)hash_u64(key) & mask;

	while (map->entries[position].value && map->entries[position].key != key)
		position = (position + 1) & mask;
	return &map->entries[position];
}

/* 0 for a missing key. */
static inline uint64_t map_get(const struct map *map, uint64_t key)
{
	return map->capacity ? map_slot(map, key)->value : 0;
}

/* For a map of sums. Returns the new one. */
static inline uint64_t map_add(struct map *map, uint64_t key, uint64_t amount)
{
	const uint64_t sum = map_get(map, key) + amount;

	map_set(map, key, sum);
	return sum;
}

static inline void *map_get_pointer(const struct map *map, uint64_t key)
{
	return (void *)(uintptr_t)map_get(map, key);
}

static inline void map_set_pointer(struct map *map, uint64_t key, const void *pointer)
{
	map_set(map, key, (uintptr_t)pointer);
}

static inline void *map_entry_pointer(const struct map_entry *entry)
{
	return (void *)(uintptr_t)entry->value;
}
