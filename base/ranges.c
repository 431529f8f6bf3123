#include "base/ranges.h"

static int compare_ranges(const void *left, const void *right)
{
	return COMPARE(((const struct number_range *)left)->first,
		       ((const struct number_range *)right)->first);
}

void range_list_join(range_list *ranges)
{
	size_t count = 0;

	vector_sort(ranges, compare_ranges);
	vector_for_each(range, ranges) {
		if (count && range->first <= ranges->items[count - 1].last)
			ranges->items[count - 1].last =
				MAX(ranges->items[count - 1].last, range->last);
		else
			ranges->items[count++] = *range;
	}
	ranges->count = count;
}
