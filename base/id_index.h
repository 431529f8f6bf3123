/*
 * Finds 32-bit ids by hash, for tables that keep their items in an array of their own. All zero
 * is an empty index. To intern, probe until an id matches; if none does, add one to that probe.
 */
#pragma once

#include "base/macros.h"

#include <stdbool.h>
#include <stdint.h>

struct id_slot {
	uint32_t hash;
	uint32_t id_plus_one; /* 0 in a free slot */
};

struct id_index {
	struct id_slot *slots; /* a power of two of them, at most half in use */
	uint32_t capacity;
	uint32_t count;
};

struct id_probe {
	uint32_t hash;
	uint32_t position;
};

void id_index_fini(struct id_index *index);
void id_index_add(struct id_index *index, struct id_probe probe, uint32_t id);

static inline struct id_probe id_probe_start(uint64_t hash)
{
	return (struct id_probe){ (uint32_t)hash, (uint32_t)hash };
}

/* Gives the next id that has the probe's hash, or returns false. */
static inline bool id_index_next(const struct id_index *index, struct id_probe *probe, uint32_t *id)
{
	if (UNLIKELY(!index->capacity))
		return false;
	for (;;) {
		const struct id_slot slot = index->slots[probe->position & (index->capacity - 1)];

		if (!slot.id_plus_one)
			return false;
		probe->position++;
		if (slot.hash == probe->hash) {
			*id = slot.id_plus_one - 1;
			return true;
		}
	}
}
