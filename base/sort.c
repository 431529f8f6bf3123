/*
 * glibc sorts by merging, so equal items keep their order, and reports come out the same on every
 * run. musl's sort does not and is slower, and before 1.2.3 it has no qsort_r. These replace it.
 */
#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

#if !defined __GLIBC__ || defined __UCLIBC__

struct sort {
	size_t size;
	int (*compare)(const void *, const void *, void *);
	void *context;
	char *spare; /* room for half of the items */
};

static void merge_sort(const struct sort *sort, char *items, size_t count)
{
	if (count < 2)
		return;

	const size_t size = sort->size, half = count / 2;
	char *left = sort->spare, *left_end = left + half * size;
	char *right = items + half * size, *right_end = items + count * size;

	merge_sort(sort, items, half);
	merge_sort(sort, right, count - half);
	memcpy(left, items, half * size);
	for (; left < left_end && right < right_end; items += size) {
		char **least = sort->compare(left, right, sort->context) <= 0 ? &left : &right;

		memcpy(items, *least, size);
		*least += size;
	}
	memcpy(items, left, (size_t)(left_end - left));
}

void qsort_r(void *items, size_t count, size_t size,
	     int (*compare)(const void *, const void *, void *), void *context)
{
	AUTO_FREE char *spare = xmalloc(count / 2 * size + 1);

	merge_sort(&(struct sort){ size, compare, context, spare }, items, count);
}

typedef int plain_comparison(const void *, const void *);

static int compare_plainly(const void *left, const void *right, void *context)
{
	return (*(plain_comparison **)context)(left, right);
}

void qsort(void *items, size_t count, size_t size, plain_comparison *compare)
{
	qsort_r(items, count, size, compare_plainly, &compare);
}

#endif
