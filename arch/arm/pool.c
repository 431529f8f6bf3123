#include "arch/arm/pool.h"

enum {
	LITERAL_REACH = 4096 + 8,
	WIDE_RUN_LIMIT = 64,
	PADDING_LIMIT = 16,
};

/* A halfword that cannot start a wide instruction ends one, so what follows it is a boundary. */
static bool follows_whole_instructions(const struct code *code, uint64_t address)
{
	unsigned run = 0;

	while (run < WIDE_RUN_LIMIT && thumb_is_wide(code_u16(code, address - 2 * (run + 1))))
		run++;
	return run % 2 == 0;
}

/* What the instruction at `address` would read beside the pc, if it is one; else 0. */
static uint64_t thumb_reference(const struct code *code, uint64_t address, uint16_t first)
{
	const uint64_t pc = word_below(address + 4);

	if (first >> 11 == 0x09 || first >> 11 == 0x14) /* ldr, adr */
		return pc + 4 * bits(first, 7, 0);
	if (first == 0xf8df) /* ldr.w */
		return pc + bits(code_u16(code, address + 2), 11, 0);
	if (first == 0xe9df || (first & 0xffbf) == 0xed9f) /* ldrd, vldr */
		return pc + 4 * bits(code_u16(code, address + 2), 7, 0);
	if ((first & 0xfbff) == 0xf20f) { /* adr.w */
		const uint16_t second = code_u16(code, address + 2);

		return pc + (bit(first, 10) << 11 | bits(second, 14, 12) << 8 | bits(second, 7, 0));
	}
	return 0;
}

static uint64_t a32_reference(uint64_t address, uint32_t word)
{
	const uint64_t pc = address + 8;
	const uint32_t byte = bits(word, 7, 0), turn = 2 * bits(word, 11, 8);

	if (bits(word, 19, 16) != ARM_PC)
		return 0;
	if (bits(word, 27, 20) == 0x59) /* ldr */
		return pc + bits(word, 11, 0);
	if ((bits(word, 27, 20) & 0xfb) == 0xd9) /* vldr */
		return pc + 4 * byte;
	if (bits(word, 27, 20) == 0x1c && bits(word, 7, 4) == 0xd) /* ldrd */
		return pc + (bits(word, 11, 8) << 4 | bits(word, 3, 0));
	if (bits(word, 27, 20) == 0x28) /* adr */
		return pc + (byte >> turn | byte << (-turn & 31));
	return 0;
}

bool pool_holds(enum isa isa, const struct code *code, uint64_t address)
{
	const uint64_t word = word_below(address);

	if (isa == ISA_A64 || !code_contains(code, word))
		return false;

	const uint64_t reach = word_below(MIN(word - code->address, LITERAL_REACH));
	struct cursor cursor = code_cursor(code, word - reach);

	for (uint64_t at = word - reach; at < word; at += isa_alignment(isa)) {
		if (isa == ISA_A32) {
			if (a32_reference(at, cursor_u32(&cursor)) == word)
				return true;
			continue;
		}

		const uint16_t first = cursor_u16(&cursor);

		if (thumb_reference(code, at, first) == word &&
		    (thumb_is_wide(first) || follows_whole_instructions(code, at)))
			return true;
	}
	return false;
}

static unsigned padding_length(enum isa isa, const struct code *code, uint64_t address)
{
	const uint32_t word = code_u32(code, address);

	if (isa == ISA_A32)
		return word == 0xe320f000 || word == 0xe1a00000 ? 4 : 0;
	if ((uint16_t)word == 0xbf00 || (uint16_t)word == 0x46c0)
		return 2;
	return word == 0x8000f3af ? 4 : 0;
}

bool pool_begins(enum isa isa, const struct code *code, uint64_t address)
{
	for (uint64_t at = address; at < address + PADDING_LIMIT;) {
		const unsigned padding = padding_length(isa, code, at);

		if (at % 4 == 0 && pool_holds(isa, code, at))
			return true;
		if (!padding)
			break;
		at += padding;
	}
	return false;
}

bool pool_is_thumb_boundary(const struct code *code, uint64_t address)
{
	return follows_whole_instructions(code, address) ||
	       (address % 4 == 0 && pool_holds(ISA_THUMB, code, address - 4));
}
