#include "arch/arm/state.h"

#include <stdlib.h>

enum {
	WORDS_EACH_WAY = 24,
	CONVINCING = 10,
	BORDER_WORDS = 8,
	DOUBTING = 3,
	THUMB_BX_LR = 0x4770,
};

/* subs rN, rN, #small */
static bool counts_down(uint32_t word)
{
	return (word & 0x0ff00f00) == 0x02500000 && bits(word, 19, 16) == bits(word, 15, 12);
}

/*
 * Roughly the logarithm of how much likelier the word is in ARM code than in Thumb. Vector and
 * floating-point instructions say nothing: shifted by a halfword, they are the same in both.
 */
static int weigh(const struct code *code, uint64_t address)
{
	const uint32_t word = code_u32(code, address);
	const unsigned before = code_u32(code, address - 4) >> 28,
		       after = code_u32(code, address + 4) >> 28;
	const unsigned top = word >> 24, condition = word >> 28;
	const bool is_plain = bits(word, 27, 24) <= 5 && bits(word, 11, 8) == 0;

	if (bits(word, 27, 8) == 0x12fff || word >> 12 == 0xe5bcf || word >> 8 == 0xe28fc6 ||
	    word >> 8 == 0xe28cca)
		return CONVINCING; /* bx and blx, and the words of a PLT entry */
	if ((uint16_t)word == THUMB_BX_LR || word >> 16 == THUMB_BX_LR ||
	    (word & 0xe000ffff) == 0x4000e92d || (word & 0xe000ffff) == 0x4000e8bd)
		return -5; /* and a wide push or pop of lr */
	if (word >> 12 == 0xe28dd || word >> 12 == 0xe24dd || word >> 12 == 0xe8bd8 ||
	    word == 0xe92d4008 || (word >> 16 | 0x100) == 0xebff)
		return 6; /* a move of sp, the push of _init and _fini, or a branch backwards */
	if (top >= 0xe0 && top <= 0xe5)
		return is_plain ? 3 : 1; /* arithmetic and transfers, or a Thumb branch */
	if (top >= 0xe0 && top <= 0xf5)
		return bits(word, 15, 8) == 0x46 || bits(word, 15, 8) == 0xbf ? -2
									      : 0; /* mov, it */
	if (word >> 16 == 0 || word >> 16 == 0xffff)
		return 0; /* a small constant */
	if (bits(word, 27, 25) == 5 && (uint8_t)(bits(word, 23, 16) + 1) <= 1)
		return before == CONDITION_ALWAYS ? 2 : 0; /* a near branch after its comparison */
	if (bits(word, 27, 25) == 4 && counts_down(code_u32(code, address - 4)))
		return 2; /* a block transfer in an unrolled loop, as in memset */
	if (is_plain && (condition >> 1 == before >> 1 || condition >> 1 == after >> 1))
		return 0; /* one of a run on the same flags */
	return is_plain ? -1 : -2;
}

/* bx, a pop of the pc, or the last word of a PLT entry: either state may come next. */
static bool ends_arm_code(uint32_t word)
{
	return word >> 4 == 0xe12fff1 || word >> 12 == 0xe5bcf || (word & 0xffdf8000) == 0xe89d8000;
}

const struct isa *state_of_site(const struct site *site)
{
	const struct code *code = &site->code;

	if (site->thumb != THUMB_UNKNOWN)
		return site->thumb == THUMB_YES ? &isa_thumb : &isa_a32;
	if (site->address % 4 || code_u16(code, site->address) == THUMB_BX_PC)
		return &isa_thumb;

	bool looks_ahead = true, looks_behind = true;
	int score = 2 * weigh(code, site->address); /* surely in the right function */

	for (unsigned away = 4; away <= 4 * WORDS_EACH_WAY && abs(score) < CONVINCING; away += 4) {
		const uint64_t ahead = site->address + away, behind = site->address - away;

		looks_ahead &= ahead != site->function_end && code_u16(code, ahead) != THUMB_BX_PC;
		looks_behind &=
			behind >= site->function_start && !ends_arm_code(code_u32(code, behind));
		if (looks_behind && code_u16(code, behind) == THUMB_BX_PC && score >= 0)
			return &isa_a32;
		score += (looks_ahead ? weigh(code, ahead) : 0) +
			 (looks_behind ? weigh(code, behind) : 0);
	}
	return score > 0 ? &isa_a32 : &isa_thumb;
}

bool state_is_near_border(const struct site *site)
{
	const int sign = state_of_site(site) == &isa_a32 ? 1 : -1;
	int ahead = 0, behind = 0;

	if (site->thumb != THUMB_UNKNOWN || site->address % 4)
		return false;
	for (unsigned away = 0; away < 4 * BORDER_WORDS; away += 4) {
		ahead += sign * weigh(&site->code, site->address + away);
		behind += sign * weigh(&site->code, site->address - away);
		if (MIN(ahead, behind) <= -DOUBTING)
			return true;
	}
	return false;
}
