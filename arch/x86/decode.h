/*
 * Takes an x86 instruction apart, in 64-bit or 32-bit mode: enough to know its length, its
 * operands and which general registers it writes. Intel's manual, volume 2, chapter 2.
 */
#pragma once

#include "arch/code.h"

/* Registers as instructions number them. */
enum {
	X86_AX,
	X86_CX,
	X86_DX,
	X86_BX,
	X86_SP,
	X86_BP,
	X86_SI,
	X86_DI,
	X86_R10 = 10,
	X86_REGISTER_COUNT = 16,
	X86_NO_BASE = X86_REGISTER_COUNT, /* an absolute or rip-relative address */
};

/* An opcode is its last byte, plus one of these. */
enum {
	X86_MAP_0F = 0x100,
	X86_MAP_0F38 = 0x200,
	X86_MAP_0F3A = 0x300,
};

enum {
	X86_LENGTH_LIMIT = 15
};

struct x86_instruction {
	uint8_t length;
	uint16_t opcode;
	uint8_t operand_size; /* 2, 4 or 8, by its prefixes */
	uint8_t rex;	      /* the bits W, R, X and B, and 0x40 if there was a prefix */
	uint8_t repeat;	      /* 0xf2, 0xf3 or 0 */
	bool is_vector;	      /* VEX, EVEX or XOP */
	bool is_apx;	  /* REX2 or EVEX map 4: it may use registers that have no number here */
	uint8_t modrm_at; /* where ModRM is, or 0 */
	bool is_rip_relative;
	bool has_segment; /* fs or gs */

	uint8_t reg; /* ModRM's register, or the one in the opcode; `reg & 7` extends an opcode */
	bool is_memory; /* whether `rm` is the base of an address, rather than the operand */
	bool has_index;
	uint8_t rm;
	int32_t displacement;
	int64_t immediate; /* sign-extended */
};

/* Takes APX instructions too, for those who need only the length, the flow and the form of an
 * address. */
bool x86_measure(struct cursor bytes, bool is_64, struct x86_instruction *out);

/* False for APX, whose effect on registers and the stack is not known. */
static inline bool x86_decode(struct cursor bytes, bool is_64, struct x86_instruction *out)
{
	return x86_measure(bytes, is_64, out) && !out->is_apx;
}

/* A mask of the general registers that it may change, apart from a push's or call's use of sp. */
unsigned x86_written(const struct x86_instruction *instruction, bool is_64);

/* Where control goes from the instruction at `address`. */
struct instruction x86_flow(const struct x86_instruction *instruction, uint64_t address,
			    bool is_64);

bool x86_follows_call(const struct code *code, uint64_t address, bool is_64);
