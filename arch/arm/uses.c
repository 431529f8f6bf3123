#include "arch/arm/uses.h"

enum {
	POOL_REACH = 4096,
	LOAD_REACH = 256, /* from the load of a literal to its use */
	REGISTER_COUNT = 32,
};

static uint32_t word_at(const struct code *text, uint64_t address)
{
	struct cursor bytes = code_cursor(text, address);

	return cursor_u32(&bytes);
}

/* adrp and add, in the order of the text. */
void arm64_find_uses(const struct program *program, uint64_t target, address_list *uses)
{
	const struct code *text = &program->text;
	uint64_t pages[REGISTER_COUNT] = { 0 };

	for (uint64_t address = text->address; code_contains(text, address); address += 4) {
		const uint32_t word = word_at(text, address);
		const uint64_t distance = (word >> 3 & 0x1ffffc) | (word >> 29 & 3);

		if ((word & 0x9f000000) == 0x90000000)
			pages[word & 31] = (address & ~UINT64_C(0xfff)) +
					   (((distance ^ 0x100000) - 0x100000) << 12);
		else if ((word & 0xffc00000) == 0x91000000 &&
			 pages[word >> 5 & 31] + (word >> 10 & 0xfff) == target)
			vector_push(uses, address);
	}
}

/* Whether the instruction at `at`, as Thumb or as ARM, is ldr `number`, [pc, #offset] of `literal`.
 */
static bool loads_literal(const struct code *text, uint32_t at, unsigned number, uint32_t literal)
{
	const uint32_t word = word_at(text, at), offset = literal - ((at + 4) & ~3u);

	if (offset < 1024 && (word & 0xffff) == (0x4800 | number << 8 | offset / 4))
		return true;
	return (offset < POOL_REACH && word == (0xf8df | number << 28 | offset << 16)) ||
	       (-offset < POOL_REACH && word == (0xf85f | number << 28 | -offset << 16)) ||
	       (offset - 4 < POOL_REACH &&
		(word & 0xfffffff) == (0x59f0000 | number << 12 | (offset - 4))) ||
	       (4 - offset < POOL_REACH &&
		(word & 0xfffffff) == (0x51f0000 | number << 12 | (4 - offset)));
}

/* Whether code loads the literal at `address`, and adds the pc to it to get `target`. */
static bool is_distance_to(const struct code *text, uint32_t address, uint32_t target)
{
	const uint32_t pc = target - word_at(text, address);

	if (pc - address + POOL_REACH > 2 * POOL_REACH)
		return false;

	const uint32_t thumb = word_at(text, pc - 4), arm = word_at(text, pc - 8);
	const bool is_thumb = (thumb & 0xff78) == 0x4478; /* add rN, pc */
	const unsigned number = is_thumb ? (thumb & 7) | (thumb >> 4 & 8) : arm & 15;

	if (!is_thumb && (arm & 0x0fff0ff0) != 0x008f0000) /* add rM, pc, rN */
		return false;
	for (uint32_t at = pc - 4; pc - at < LOAD_REACH; at -= 2)
		if (loads_literal(text, at, number, address))
			return true;
	return false;
}

/* The operand of a movw, or with `is_top` of a movt, as Thumb or as ARM; or else UINT32_MAX. */
static uint32_t half_loaded_by(uint32_t word, bool is_top)
{
	if ((word & 0x8000fbf0) == (is_top ? 0xf2c0u : 0xf240u))
		return (word & 0xf) << 12 | (word >> 10 & 1) << 11 | (word >> 28 & 7) << 8 |
		       (word >> 16 & 0xff);
	if ((word & 0xfff00000) == (is_top ? 0xe3400000 : 0xe3000000))
		return (word >> 16 & 0xf) << 12 | (word & 0xfff);
	return UINT32_MAX;
}

static bool loads_halves_of(const struct code *text, uint32_t address, uint32_t target)
{
	if (half_loaded_by(word_at(text, address), false) != (target & 0xffff))
		return false;
	for (uint32_t next = address + 4; next < address + 32; next += 2)
		if (half_loaded_by(word_at(text, next), true) == target >> 16)
			return true;
	return false;
}

/* A literal counts as a use, since its pool lies in or just after the function. */
void arm_find_uses(const struct program *program, uint64_t target, address_list *uses)
{
	const struct code *text = &program->text;

	for (uint64_t at = text->address; code_contains(text, at); at += 2)
		if (loads_halves_of(text, (uint32_t)at, (uint32_t)target) ||
		    (at % 4 == 0 && (word_at(text, at) == target ||
				     is_distance_to(text, (uint32_t)at, (uint32_t)target))))
			vector_push(uses, at);
}
