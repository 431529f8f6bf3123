#include "base/sorted.h"

#include "base/memory.h"

#include <stdbool.h>

enum {
	DIGIT_BITS = 8,
	DIGIT_COUNT = 1 << DIGIT_BITS,
};

static uint64_t address_of(const char *item)
{
	uint64_t address;

	memcpy(&address, item, sizeof address);
	return address;
}

/* One pass of a radix sort. */
static void distribute(const char *from, char *to, size_t count, size_t item_size, unsigned shift)
{
	const char *end = from + count * item_size;
	size_t places[DIGIT_COUNT] = { 0 };

	for (const char *item = from; item < end; item += item_size)
		places[(address_of(item) >> shift) % DIGIT_COUNT]++;
	for (size_t digit = 0, before = 0; digit < DIGIT_COUNT; digit++) {
		const size_t with_digit = places[digit];

		places[digit] = before;
		before += with_digit;
	}
	for (const char *item = from; item < end; item += item_size)
		memcpy(to + item_size * places[(address_of(item) >> shift) % DIGIT_COUNT]++, item,
		       item_size);
}

void sort_by_address(void *items, size_t count, size_t item_size)
{
	uint64_t varying_bits = 0;
	bool is_sorted = true;
	char *from = items;

	for (size_t i = 1; i < count; i++) {
		const uint64_t previous = address_of(from + (i - 1) * item_size);
		const uint64_t address = address_of(from + i * item_size);

		varying_bits |= previous ^ address;
		is_sorted &= previous <= address;
	}
	if (is_sorted)
		return;
	AUTO_FREE char *spare = xreallocarray(NULL, count, item_size);

	for (unsigned shift = 0; shift < 64; shift += DIGIT_BITS) {
		char *to = from == spare ? items : spare;

		if ((varying_bits >> shift) % DIGIT_COUNT) {
			distribute(from, to, count, item_size, shift);
			from = to;
		}
	}
	if (from == spare)
		memcpy(items, spare, count * item_size);
}
