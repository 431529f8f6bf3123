/* The search for system calls, on 32-bit ARM, in both instruction sets. See arch/host.h. */
#pragma once

#define HOST_NUMBER_REGISTER 7
#define HOST_ARGUMENT_REGISTER 0

enum {
	A32_SVC = (int)0xef000000,
	THUMB_SVC = 0xdf00,
};

static inline const uint8_t *host_find_call(const uint8_t *at, const uint8_t *end)
{
	for (at += (uintptr_t)at % 2; end - at >= 4; at += 2)
		if (*(const uint16_t *)at == THUMB_SVC ||
		    ((uintptr_t)at % 4 == 0 && *(const int32_t *)at == A32_SVC))
			return at;
	return NULL;
}

static inline struct move a32_read_move(uint32_t word)
{
	const unsigned rotation = word >> 7 & 30, byte = word & 0xff;
	struct move move = { .length = 4, .to = word >> 12 & 15, .from = word & 15 };

	if ((word & 0xfff00000) == 0xe3000000) { /* MOVW */
		move.kind = MOVE_CONSTANT;
		move.value = (int32_t)((word >> 4 & 0xf000) | (word & 0xfff));
	} else if ((word & 0xffef0000) == 0xe3a00000) {
		move.kind = MOVE_CONSTANT;
		move.value = (int32_t)(byte >> rotation | byte << (-rotation & 31));
	} else if ((word & 0xffef0ff0) == 0xe1a00000) {
		move.kind = MOVE_COPY;
	} else if ((word & 0x0f000000) == 0x0a000000) { /* B */
		move.kind = word >> 28 == 14 ? MOVE_END : MOVE_NONE;
		move.jump = 8 + ((int32_t)(word << 8) >> 6);
	} else if (word >> 4 == 0xe12fff1 || word >> 15 == 0x1d17b || word == 0xe49df004) {
		move.kind = MOVE_END; /* BX, or a POP of pc */
	} else if ((word & 0xfc100000) == 0xe4100000 || (word & 0xfd800000) == 0xe0800000) {
		move.kind = MOVE_LOAD; /* LDR, or ADD and its like */
	}
	return move;
}

static inline struct move thumb_read_wide_move(uint16_t first, uint16_t second)
{
	const int32_t immediate = (first << 1 & 0x800) | (second >> 4 & 0x700) | (second & 0xff);
	struct move move = { .length = 4, .to = second >> 8 & 15, .value = immediate };

	if (first >> 11 == 0x1e && (second & 0xd000) == 0x9000) /* B */
		move.kind = MOVE_END;
	if ((first == 0xe8bd && second >> 15) || (first == 0xf85d && second >> 12 == 15))
		return (struct move){ .kind = MOVE_END, .length = 4 }; /* a POP of pc */
	if (second >> 15 && (first & 0xff70) != 0xf850)
		return move;
	if ((first & 0xfbf0) == 0xf240) { /* MOVW */
		move.kind = MOVE_CONSTANT;
		move.value |= (first & 15) << 12;
	} else if ((first & 0xfbef) == 0xf04f) { /* a shifted byte is no number that matters here */
		move.kind = MOVE_CONSTANT;
		move.value = immediate > 0xff ? INT32_MAX : immediate;
	} else if ((first & 0xff70) == 0xf850) { /* LDR */
		move.kind = MOVE_LOAD;
		move.to = (uint8_t)(second >> 12);
	} else if ((first & 0xf9e0) == 0xf100 || (first & 0xfbf0) == 0xf200) { /* ADD */
		move.kind = MOVE_LOAD;
	}
	return move;
}

static inline struct move thumb_read_move(uint16_t half)
{
	const unsigned group = half >> 11;
	struct move move = { .length = 2, .to = half >> 8 & 7, .value = half & 0xff };

	if (group == 0x04) {
		move.kind = MOVE_CONSTANT;
	} else if (half >> 8 == 0x46) {
		move.kind = MOVE_COPY;
		move.to = (half >> 4 & 8) | (half & 7);
		move.from = half >> 3 & 15;
	} else if (group == 0x1c) { /* B */
		move.kind = MOVE_END;
		move.jump = 4 + ((int32_t)((uint32_t)half << 21) >> 20);
	} else if (half >> 12 == 0xd && half < 0xde00) {
		move.jump = 4 + 2 * (int8_t)half;
	} else if ((half & 0xf500) == 0xb100) { /* CBZ */
		move.jump = 4 + ((half >> 3 & 0x40) | (half >> 2 & 0x3e));
	} else if (half >> 7 == 0x8e || half >> 8 == 0xbd) { /* BX, or a POP of pc */
		move.kind = MOVE_END;
	} else if (group == 0x06 || group == 0x09 || group == 0x13) { /* ADDS; LDR by pc or sp */
		move.kind = MOVE_LOAD;
	} else if (group == 0x03 || group == 0x0d) { /* the forms with two registers */
		move.kind = MOVE_LOAD;
		move.to = half & 7;
	}
	return move;
}

static inline struct move host_read_move(const uint8_t *at, const uint8_t *end, const uint8_t *call)
{
	const uint16_t *halves = (const uint16_t *)at;

	(void)end;
	if (*(const uint16_t *)call != THUMB_SVC)
		return a32_read_move(*(const uint32_t *)at);
	return halves[0] >> 11 >= 0x1d ? thumb_read_wide_move(halves[0], halves[1])
				       : thumb_read_move(halves[0]);
}
