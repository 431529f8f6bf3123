/* RV64GC for the symbolic executor. DWARF numbers the registers as instructions do. */
#pragma once

#include "arch/symbolic/isa.h"

enum riscv_register {
	RISCV_RA = 1,
	RISCV_SP = 2,
	RISCV_T0 = 5,
	RISCV_T1 = 6,
	RISCV_FP = 8,
	RISCV_S1 = 9,
	RISCV_A0 = 10,
	RISCV_A7 = 17,
	RISCV_S2 = 18,
	RISCV_S11 = 27,
	RISCV_T3 = 28,
	RISCV_PC = 32,
};

extern const struct isa isa_riscv64;

/* Whether it is in a piece of another function, which goes on at t0 while ra is its own. */
bool riscv_is_in_shared_code(const struct code *code, uint64_t address);

/* What an auipc at `address` and the 12-bit offset of the instruction after it add up to. */
static inline uint64_t riscv_paired_address(uint64_t address, uint32_t auipc, uint32_t next)
{
	return address_plus(address_plus(address, (int32_t)(auipc & 0xfffff000)),
			    (int32_t)next >> 20);
}
