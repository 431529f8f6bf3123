#include "base/id_index.h"

#include "base/memory.h"

#include <string.h>

void id_index_fini(struct id_index *index)
{
	free(index->slots);
	*index = (struct id_index){ 0 };
}

static void place(struct id_index *index, struct id_slot slot)
{
	const uint32_t mask = index->capacity - 1;
	uint32_t position = slot.hash & mask;

	while (index->slots[position].id_plus_one)
		position = (position + 1) & mask;
	index->slots[position] = slot;
}

static void grow(struct id_index *index)
{
	const struct id_index old = *index;

	if (old.capacity > UINT32_MAX / 2)
		memory_exhausted();
	index->capacity = old.capacity ? old.capacity * 2 : 16;
	/* A fresh page that is read before it is written would fault twice. */
	index->slots = xreallocarray(NULL, index->capacity, sizeof *index->slots);
	memset(index->slots, 0, index->capacity * sizeof *index->slots);
	for (uint32_t i = 0; i < old.capacity; i++)
		if (old.slots[i].id_plus_one)
			place(index, old.slots[i]);
	free(old.slots);
}

void id_index_add(struct id_index *index, struct id_probe probe, uint32_t id)
{
	if (index->count >= index->capacity / 2)
		grow(index);
	place(index, (struct id_slot){ probe.hash, id + 1 });
	index->count++;
}
