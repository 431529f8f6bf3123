/* The search for system calls, on arm64. See arch/host.h. */
#pragma once

#define HOST_NUMBER_REGISTER 8
#define HOST_ARGUMENT_REGISTER 0

static inline const uint8_t *host_find_call(const uint8_t *at, const uint8_t *end)
{
	for (at += -(uintptr_t)at % 4; end - at >= 4; at += 4)
		if (*(const uint32_t *)at == HOST_CALL_INSTRUCTION)
			return at;
	return NULL;
}

static inline struct move host_read_move(const uint8_t *at, const uint8_t *end, const uint8_t *call)
{
	const uint32_t word = *(const uint32_t *)at;
	const bool is_load = (word & 0x0e000000) == 0x08000000 && (word & 0x00c00000) &&
			     (word & 0x3a400000) != 0x28000000; /* but no store of a pair */
	struct move move = { .length = 4, .to = word & 31, .from = word >> 16 & 31 };

	(void)end, (void)call;
	if ((word & 0x7fe00000) == 0x52800000) { /* MOVZ */
		move.kind = MOVE_CONSTANT;
		move.value = word >> 5 & 0xffff;
	} else if ((word & 0x7fe0ffe0) == 0x2a0003e0 && move.from != 31) {
		move.kind = MOVE_COPY;
	} else if ((word & 0xfc000000) == 0x14000000) { /* B */
		move.kind = MOVE_END;
		move.jump = (int32_t)(word << 6) >> 4;
	} else if ((word & 0xfe200000) == 0xd6000000) { /* BR and RET */
		move.kind = MOVE_END;
	} else if (word >> 24 == 0x54 || (word & 0x7e000000) == 0x34000000) { /* B.cond and CBZ */
		move.jump = (int32_t)(word << 8) >> 13 << 2;
	} else if ((word & 0x7e000000) == 0x36000000) { /* TBZ */
		move.jump = (int32_t)(word << 13) >> 18 << 2;
	} else if (is_load || (word & 0x1c000000) == 0x10000000 ||
		   (word & 0x0e000000) == 0x0a000000) { /* or any data processing */
		move.kind = MOVE_LOAD;
	}
	if (is_load && (word & 0x3a000000) == 0x28000000)
		move.written = 1U << (word >> 10 & 31);
	return move;
}
