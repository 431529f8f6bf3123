#include "base/map.h"

#include "base/memory.h"

void map_fini(struct map *map)
{
	free(map->entries);
	*map = (struct map){ 0 };
}

static void grow(struct map *map)
{
	const struct map old = *map;

	map->capacity = old.capacity ? old.capacity * 2 : 16;
	map->entries = xcalloc(map->capacity, sizeof *map->entries);
	for (size_t i = 0; i < old.capacity; i++)
		if (old.entries[i].value)
			*map_slot(map, old.entries[i].key) = old.entries[i];
	free(old.entries);
}

/* Closes the gap with later entries of the run, so that lookups need no tombstones. */
static void remove_slot(struct map *map, size_t gap)
{
	const size_t mask = map->capacity - 1;

	for (size_t next = (gap + 1) & mask; map->entries[next].value; next = (next + 1) & mask) {
		size_t home = (size_t)hash_u64(map->entries[next].key) & mask;

		if (((next - home) & mask) >= ((next - gap) & mask)) {
			map->entries[gap] = map->entries[next];
			gap = next;
		}
	}
	map->entries[gap].value = 0;
	map->count--;
}

void map_set(struct map *map, uint64_t key, uint64_t value)
{
	if (map->count >= map->capacity / 2)
		grow(map);

	struct map_entry *slot = map_slot(map, key);

	if (value) {
		map->count += !slot->value;
		*slot = (struct map_entry){ key, value };
	} else if (slot->value) {
		remove_slot(map, (size_t)(slot - map->entries));
	}
}

const struct map_entry *map_next(const struct map *map, size_t *position)
{
	while (*position < map->capacity) {
		const struct map_entry *entry = &map->entries[(*position)++];

		if (entry->value)
			return entry;
	}
	return NULL;
}
