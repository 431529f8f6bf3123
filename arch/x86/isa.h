/* x86 instructions as operations of the symbolic executor. */
#pragma once

#include "arch/symbolic/isa.h"
#include "arch/x86/decode.h"

extern const struct isa isa_x86_64, isa_i386;

static inline const struct isa *x86_isa(const struct arch *arch)
{
	return arch->word_size == 8 ? &isa_x86_64 : &isa_i386;
}

/* The DWARF number of a register as instructions number it. */
static inline unsigned x86_dwarf_number(const struct arch *arch, unsigned number)
{
	static const uint8_t low_64[] = { 0, 2, 1, 3, 7, 6, 4, 5 };

	return arch->word_size == 8 && number < ARRAY_COUNT(low_64) ? low_64[number] : number;
}

/* Whether i386 code at `address` only loads its return address into `reg`. It needs no frame. */
bool x86_is_pc_thunk(const struct code *code, uint64_t address, unsigned *reg);
