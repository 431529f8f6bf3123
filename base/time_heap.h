/*
 * A binary min-heap for merging sorted runs by time. The caller numbers its runs, and keeps one
 * entry here for the next item of each. Of two at one time, the lower number goes first.
 *
 * All zero is empty, and vector_fini() frees it. Nothing is allocated within vector_reserve()'s
 * room.
 */
#pragma once

#include "base/vector.h"

#include <stdbool.h>
#include <stdint.h>

struct heap_entry {
	uint64_t time;
	size_t run;
};

/* Item 0 is the earliest. */
typedef VECTOR(struct heap_entry) time_heap;

static inline bool heap_entry_is_before(struct heap_entry a, struct heap_entry b)
{
	return a.time < b.time || (a.time == b.time && a.run < b.run);
}

static inline void time_heap_add(time_heap *heap, uint64_t time, size_t run)
{
	const struct heap_entry entry = { .time = time, .run = run };
	size_t at = heap->count;

	vector_push(heap, entry);
	for (; at && heap_entry_is_before(entry, heap->items[(at - 1) / 2]); at = (at - 1) / 2)
		heap->items[at] = heap->items[(at - 1) / 2];
	heap->items[at] = entry;
}

static inline void time_heap_replace_first(time_heap *heap, struct heap_entry entry)
{
	struct heap_entry *items = heap->items;
	const size_t count = heap->count;
	size_t at = 0;

	for (size_t child; (child = 2 * at + 1) < count; at = child) {
		if (child + 1 < count && heap_entry_is_before(items[child + 1], items[child]))
			child++;
		if (!heap_entry_is_before(items[child], entry))
			break;
		items[at] = items[child];
	}
	items[at] = entry;
}

/* The earliest run has moved on to an item of this time. */
static inline void time_heap_advance_first(time_heap *heap, uint64_t time)
{
	time_heap_replace_first(heap,
				(struct heap_entry){ .time = time, .run = heap->items[0].run });
}

/* The earliest run has ended. */
static inline void time_heap_remove_first(time_heap *heap)
{
	heap->count--;
	time_heap_replace_first(heap, heap->items[heap->count]);
}
