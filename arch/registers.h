/*
 * A thread's general registers, by DWARF number. The pc is in slot 16 on x86-64, 8 on i386, 15 on
 * 32-bit ARM and 32 on the others. ppc64el has its link register in slot 13.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
	REGISTER_LIMIT = 33
};

struct registers {
	uint64_t known; /* bit N: value[N] holds register N */
	uint64_t value[REGISTER_LIMIT];
	uint8_t vector_length; /* in units of 64 bits, where frames scale with it; else 0 */
};

static inline uint64_t word_mask(unsigned word_size)
{
	return word_size == 4 ? UINT32_MAX : UINT64_MAX;
}

static inline bool registers_has(const struct registers *registers, unsigned number)
{
	return number < REGISTER_LIMIT && (registers->known >> number & 1);
}

static inline void registers_set(struct registers *registers, unsigned number, uint64_t value)
{
	registers->value[number] = value;
	registers->known |= UINT64_C(1) << number;
}
