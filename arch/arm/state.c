#include "arch/arm/state.h"

#include <stdlib.h>

enum {
	WORDS_EACH_WAY = 24,
	CONVINCING = 8,
};

/*
 * Roughly the logarithm of how much likelier the word is in ARM code than in Thumb. Vector and
 * floating-point instructions say nothing: shifted by a halfword, they are the same in both.
 */
static int weigh(uint32_t word)
{
	const unsigned top = word >> 24;
	const uint16_t low = (uint16_t)word, high = (uint16_t)(word >> 16);

	if (bits(word, 27, 8) == 0x12fff || word >> 12 == 0xe5bcf || word >> 8 == 0xe28fc6 ||
	    word >> 8 == 0xe28cca)
		return CONVINCING; /* bx and blx, and the words of a PLT entry */
	if (top >= 0xe0 && top <= 0xe5)
		return low == 0xf8dd || low == 0xf8cd || low >> 8 == 0xf8 ? 0 : 3;
	if (bits(word, 27, 25) == 5 && top < 0xf0 && (uint8_t)(bits(word, 23, 16) + 1) <= 1)
		return 3; /* a near branch */
	if (low == 0x4778)
		return -CONVINCING; /* bx pc */
	if (top >= 0xe0 && top <= 0xf5)
		return 0;
	if (high == 0 || high == 0xffff)
		return 0; /* a small constant */
	if (bits(word, 27, 20) == 0x1a || bits(word, 27, 20) == 0x3a)
		return 0; /* a conditional mov */
	return -2;
}

enum isa state_of_site(const struct site *site)
{
	if (site->thumb != THUMB_UNKNOWN)
		return site->thumb == THUMB_YES ? ISA_THUMB : ISA_A32;
	if (site->address % 4)
		return ISA_THUMB;

	const uint64_t start = site->function_start, end = site->function_end;
	int score = weigh(code_u32(&site->code, site->address));

	for (unsigned away = 4; away <= 4 * WORDS_EACH_WAY && abs(score) < CONVINCING; away += 4) {
		if (!end || site->address + away < end)
			score += weigh(code_u32(&site->code, site->address + away));
		if (abs(score) < CONVINCING && site->address - away >= start)
			score += weigh(code_u32(&site->code, site->address - away));
	}
	return score > 0 ? ISA_A32 : ISA_THUMB;
}
