/*
 * Picks the earliest among sorted runs, which the caller numbers. Of two at one time, the lower
 * number goes first. All zero is an empty merge.
 */
#pragma once

#include "base/vector.h"

#include <stdbool.h>
#include <stdint.h>

struct merge_head {
	uint64_t time;
	size_t run;
};

typedef VECTOR(struct merge_head) merge_heap;

static inline bool merge_is_before(struct merge_head a, struct merge_head b)
{
	return a.time < b.time || (a.time == b.time && a.run < b.run);
}

static inline void merge_add(merge_heap *heap, struct merge_head head)
{
	size_t at = heap->count;

	vector_push(heap, head);
	for (; at && merge_is_before(head, heap->items[(at - 1) / 2]); at = (at - 1) / 2)
		heap->items[at] = heap->items[(at - 1) / 2];
	heap->items[at] = head;
}

/* Replaces the earliest head, which is item 0. */
static inline void merge_replace_first(merge_heap *heap, struct merge_head head)
{
	struct merge_head *heads = heap->items;
	size_t at = 0;

	for (size_t child; (child = 2 * at + 1) < heap->count; at = child) {
		if (child + 1 < heap->count && merge_is_before(heads[child + 1], heads[child]))
			child++;
		if (!merge_is_before(heads[child], head))
			break;
		heads[at] = heads[child];
	}
	heads[at] = head;
}

static inline void merge_remove_first(merge_heap *heap)
{
	heap->count--;
	merge_replace_first(heap, heap->items[heap->count]);
}
