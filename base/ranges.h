/* Lists of inclusive ranges, as filters of ids and of time give them. An empty list passes all. */
#pragma once

#include "base/vector.h"

#include <stdbool.h>
#include <stdint.h>

struct number_range {
	uint64_t first;
	uint64_t last;
};

typedef VECTOR(struct number_range) range_list;

/* Sorts the ranges, and joins those that overlap. */
void range_list_join(range_list *ranges);

static inline bool range_list_passes(const range_list *ranges, uint64_t number)
{
	vector_for_each(range, ranges)
		if (number >= range->first && number <= range->last)
			return true;
	return !ranges->count;
}

/* How much of the time from `start` to `end` passes. The ranges must be joined. */
static inline uint64_t range_list_overlap(const range_list *ranges, uint64_t start, uint64_t end)
{
	uint64_t sum = 0;

	if (LIKELY(!ranges->count))
		return end - start;
	vector_for_each(range, ranges)
		if (range->first < end && range->last > start)
			sum += MIN(end, range->last) - MAX(start, range->first);
	return sum;
}
