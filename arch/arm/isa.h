/* The Thumb, ARM and arm64 instruction sets, whose encodings number registers as DWARF does. */
#pragma once

#include "arch/symbolic/isa.h"

enum {
	ARM_R7 = 7,
	ARM_FP = 11,
	ARM_IP = 12,
	ARM_SP = 13,
	ARM_LR = 14,
	ARM_PC = 15,

	ARM64_FP = 29,
	ARM64_LR = 30,
	ARM64_SP = 31,
	ARM64_PC = 32,
	ARM64_VG = 46,
};

#define THUMB_BX_PC 0x4778 /* goes on in ARM state at the next word */
#define A64_BTI_C 0xd503245fu

extern const struct isa isa_thumb, isa_a32, isa_a64;

/* The `decode` hooks. */
bool thumb_decode(const struct code *code, uint64_t address, struct op *op);
bool a32_decode(const struct code *code, uint64_t address, struct op *op);
bool a64_decode(const struct code *code, uint64_t address, struct op *op);

/* The parts that Thumb-2 and ARM share. `pc` is what the instruction reads from that register. */
void a32_decode_coprocessor(uint32_t word, struct op *op);
void a32_decode_vector_transfer(uint32_t word, struct op *op);
void a32_set_add(struct op *op, unsigned rd, unsigned rn, int32_t value, uint64_t pc);
void a32_set_multiple(struct op *op, bool load, unsigned rn, unsigned mask, bool up, bool before,
		      bool writes_back);

static inline bool thumb_is_wide(uint16_t first)
{
	return first >= 0xe800;
}

/* The rotated byte of an ARM arithmetic instruction. */
static inline uint32_t a32_immediate(uint32_t word)
{
	const uint32_t byte = bits(word, 7, 0), turn = 2 * bits(word, 11, 8);

	return byte >> turn | byte << (-turn & 31);
}

static inline uint64_t word_below(uint64_t address)
{
	return address & ~UINT64_C(3);
}
