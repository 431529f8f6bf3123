/* Arrays of structs whose first member is a `uint64_t` address, kept in the order of that. */
#pragma once

#include <stddef.h>

#include "base/vector.h"
#include <stdint.h>
#include <string.h>

typedef VECTOR(uint64_t) address_list;

/* Stable, and linear in `count`: symbol tables are large, and sorted for every report. */
void sort_by_address(void *items, size_t count, size_t item_size);

/* How many items have an address of at most `address`. */
static inline size_t count_through_address(const void *items, size_t count, size_t item_size,
					   uint64_t address)
{
	size_t low = 0;

	while (count) {
		const size_t half = count / 2;
		uint64_t middle;

		memcpy(&middle, (const char *)items + (low + half) * item_size, sizeof middle);
		low += middle <= address ? half + 1 : 0;
		count = middle <= address ? count - half - 1 : half;
	}
	return low;
}

/* How many items have an address below `address`. */
static inline size_t count_below_address(const void *items, size_t count, size_t item_size,
					 uint64_t address)
{
	return address ? count_through_address(items, count, item_size, address - 1) : 0;
}

/* The same for a VECTOR. */
#define sorted_sort(v) sort_by_address((v)->items, (v)->count, sizeof *(v)->items)
#define sorted_count_through(v, address)                                                           \
	count_through_address((v)->items, (v)->count, sizeof *(v)->items, address)
#define sorted_count_below(v, address)                                                             \
	count_below_address((v)->items, (v)->count, sizeof *(v)->items, address)
