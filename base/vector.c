#include "base/vector.h"

void *vector_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
	*capacity = MAX(wanted, *capacity * 2 + 4);
	return xreallocarray(items, *capacity, item_size);
}

void vector_fini(void *vector)
{
	VECTOR(char) any;

	memcpy(&any, vector, sizeof any);
	free(any.items);
	memset(vector, 0, sizeof any);
}
