/*
 * Little-endian MIPS32 for the symbolic executor. DWARF numbers the registers as instructions do.
 *
 * The instruction after a branch, in its delay slot, runs first. So the decoder gives each of the
 * two at the other's address. No pc is ever sampled in a delay slot.
 */
#pragma once

#include "arch/symbolic/isa.h"

enum mips_register {
	MIPS_V0 = 2,
	MIPS_A0 = 4,
	MIPS_S0 = 16,
	MIPS_S7 = 23,
	MIPS_T9 = 25,
	MIPS_SP = 29,
	MIPS_FP = 30,
	MIPS_RA = 31,
	MIPS_PC = 32,
};

extern const struct isa isa_mips;

bool mips_has_delay_slot(uint32_t word);
