/*
 * A typed growing array: `VECTOR(struct row) rows = { 0 };`. Growing may move `items`. The macros
 * take a pointer to the vector, which they evaluate more than once.
 */
#pragma once

#include "base/memory.h"

#include <stddef.h>
#include <string.h>

#define VECTOR(type)                                                                               \
	struct {                                                                                   \
		__typeof__(type) *items;                                                           \
		size_t count;                                                                      \
		size_t capacity;                                                                   \
	}

void *vector_grow(void *items, size_t *capacity, size_t wanted, size_t item_size);

/* Takes a pointer to any vector, so that `CLEANUP(vector_fini)` works. */
void vector_fini(void *vector);

#define vector_reserve(v, wanted)                                                                  \
	((void)(UNLIKELY((wanted) > (v)->capacity) &&                                              \
		((v)->items =                                                                      \
			 vector_grow((v)->items, &(v)->capacity, (wanted), sizeof *(v)->items))))

/* The item is computed before the vector moves, so it may refer to an older item. */
#define vector_push(v, ...)                                                                        \
	do {                                                                                       \
		__typeof__(*(v)->items) pushed_ = (__VA_ARGS__);                                   \
		vector_reserve(v, (v)->count + 1);                                                 \
		(v)->items[(v)->count++] = pushed_;                                                \
	} while (0)

/* Adds zeroed items until there are at least `wanted`. */
#define vector_extend_to(v, wanted)                                                                \
	do {                                                                                       \
		size_t wanted_ = (wanted);                                                         \
		if (wanted_ > (v)->count) {                                                        \
			vector_reserve(v, wanted_);                                                \
			memset((v)->items + (v)->count, 0,                                         \
			       (wanted_ - (v)->count) * sizeof *(v)->items);                       \
			(v)->count = wanted_;                                                      \
		}                                                                                  \
	} while (0)

#define vector_last(v) ((v)->items[(v)->count - 1])

#define vector_sort(v, compare)                                                                    \
	((v)->count ? qsort((v)->items, (v)->count, sizeof *(v)->items, compare) : (void)0)

/* `compare` gets `context` as its third argument. */
#define vector_sort_with(v, compare, context)                                                      \
	((v)->count                                                                                \
		 ? qsort_r((v)->items, (v)->count, sizeof *(v)->items, compare, (void *)(context)) \
		 : (void)0)

/* `item` points at each item in turn. */
#define vector_for_each(item, v)                                                                   \
	for (__typeof__ (&*(v)->items)(item) = (v)->items;                                         \
	     (item) && (item) < (v)->items + (v)->count; (item)++)

/* -1, 0 or 1, for comparison functions. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
