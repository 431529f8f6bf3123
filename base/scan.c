#include "base/scan.h"

bool scan_digits_fit(const char *start, const char *end, unsigned base)
{
	uint64_t sum = 0;

	for (const char *at = start; at < end; at++)
		if (__builtin_mul_overflow(sum, base, &sum) ||
		    __builtin_add_overflow(sum, scan_hex_digit(*at), &sum))
			return false;
	return true;
}
