/*
 * Interns keys of one size: equal keys get one id, counted from 0 in order of arrival, so that
 * other facts about a key can live in plain arrays. All zero is an empty set. Keys are compared
 * as bytes, so a struct used as one must have no padding.
 */
#pragma once

#include "base/buffer.h"
#include "base/hash.h"
#include "base/id_index.h"

struct key_set {
	struct buffer keys;
	struct id_index index;
};

static inline void key_set_fini(struct key_set *set)
{
	buffer_fini(&set->keys);
	id_index_fini(&set->index);
}

static inline uint32_t key_set_count(const struct key_set *set)
{
	return set->index.count;
}

/* Valid until the next key is added. */
static inline const void *key_set_at(const struct key_set *set, uint32_t id, size_t size)
{
	return set->keys.bytes + (size_t)id * size;
}

static inline bool key_set_find(const struct key_set *set, const void *key, size_t size,
				uint32_t *id)
{
	struct id_probe probe = id_probe_start(hash_bytes(key, size));

	while (id_index_next(&set->index, &probe, id))
		if (memcmp(key_set_at(set, *id, size), key, size) == 0)
			return true;
	return false;
}

/* A new key's id equals the count before the call. */
static inline uint32_t key_set_intern(struct key_set *set, const void *key, size_t size)
{
	uint32_t id;

	if (key_set_find(set, key, size, &id))
		return id;
	id = key_set_count(set);
	id_index_add(&set->index, id_probe_start(hash_bytes(key, size)), id);
	buffer_append(&set->keys, key, size);
	return id;
}
