/* The arm64 instruction set, by chapter C4 of the Arm A-profile Architecture Reference Manual. */
#include "arch/arm/isa.h"

enum {
	ZERO_OR_SP = 31,
	STUB_REGISTER = 16, /* and 17: linkers keep the two for PLT entries and veneers */
};

static const uint32_t PLT_HEADER_PUSH = 0xa9bf7bf0; /* stp x16, x30, [sp, #-16]! */

/* For the fields in which number 31 is the zero register. */
static unsigned general(unsigned number)
{
	return number == ZERO_OR_SP ? NO_REGISTER : number;
}

static void clobber_general(struct op *op, unsigned number)
{
	if (number != ZERO_OR_SP)
		op_clobber(op, number);
}

static void decode_immediate(uint32_t word, struct op *op)
{
	const unsigned rd = bits(word, 4, 0), form = bits(word, 25, 23),
		       opcode = bits(word, 30, 29);
	const uint32_t half = bits(word, 20, 5), place = bits(word, 22, 21);

	if (form == 2 && bit(word, 31) && !bit(word, 29))
		op_set(op, OP_ADD, rd, bits(word, 9, 5),
		       signed_by(!bit(word, 30), bits(word, 21, 10) << 12 * bit(word, 22)));
	else if (form == 5 && opcode != 3 && place <= 1)
		op_set(op, OP_ADD, general(rd), NO_REGISTER,
		       (int32_t)(opcode ? half << 16 * place : ~(half << 16 * place)));
	else if (form == 5 && place == 1)
		op_set(op, OP_SET_TOP, general(rd), general(rd), (int32_t)half);
	else if (form == 4 && opcode != 3)
		op_clobber(op, rd); /* "and sp, x9, #-64" realigns the stack */
	else
		clobber_general(op, rd);
}

static void decode_register(uint32_t word, struct op *op)
{
	const unsigned rd = bits(word, 4, 0), rn = bits(word, 9, 5),
		       rm = general(bits(word, 20, 16));

	if ((word & 0xffe0ffe0) == 0xaa0003e0) /* mov */
		op_set(op, OP_ADD, general(rd), rm, 0);
	else if ((word & 0xbfe00000) == 0x8b200000 && bits(word, 14, 13) == 3)
		op_set_add_register(op, rd, rn, rm,
				    signed_by(!bit(word, 30), 1u << bits(word, 12, 10)));
	else if ((word & 0x3fe00000) == 0x0b200000)
		op_clobber(op, rd);
	else if (bits(word, 28, 21) != 0xd2) /* ccmp has flags where rd would be */
		clobber_general(op, rd);
}

static void decode_indirect(const struct code *code, uint64_t address, uint32_t word, struct op *op)
{
	const unsigned opcode = bits(word, 23, 21), rn = bits(word, 9, 5);
	/* A switch adds its table's entry to a label just before it jumps. */
	const bool follows_add = (code_u32(code, address - 4) & 0xff00001f) == (0x8b000000 | rn);

	if (opcode == 0 && code_u32(code, address - 16) == PLT_HEADER_PUSH) {
		/* The resolver pops what the header pushed, so this acts as a return. */
		op_set_transfer(op, true, ARM64_SP, 16, true, true);
		op_list(op, STUB_REGISTER);
		op_list(op, ARM64_PC);
		return;
	}
	if (opcode == 1)
		op_set(op, OP_CALL, NO_REGISTER, rn, 0);
	else if (opcode == 2) /* retaa and retab imply lr */
		op_set(op, OP_JUMP, NO_REGISTER, bit(word, 11) ? ARM64_LR : rn, 0);
	else if (opcode != 0)
		op->kind = OP_TRAP;
	else if ((rn & ~1u) == STUB_REGISTER)
		op->kind = OP_STUB_JUMP;
	else
		op_set(op, follows_add ? OP_LABEL_JUMP : OP_JUMP, NO_REGISTER, rn, 0);
}

static void decode_branch(const struct code *code, uint64_t address, uint32_t word, struct op *op)
{
	const uint64_t near = address_plus(address, sign_extend(bits(word, 23, 5) << 2, 21));

	if (bits(word, 30, 29) == 0) {
		op_set_target(op, bit(word, 31) ? OP_CALL : OP_BRANCH,
			      address_plus(address, sign_extend(word << 2, 28)));
	} else if (bits(word, 30, 29) == 1) {
		const int32_t on_bit = sign_extend(bits(word, 18, 5) << 2, 16);

		op->condition = CONDITION_ON_REGISTER;
		op_set_target(op, OP_BRANCH, bit(word, 25) ? address_plus(address, on_bit) : near);
	} else if (bits(word, 31, 24) == 0x54) {
		op->condition = (uint8_t)MIN(bits(word, 3, 0), CONDITION_ALWAYS);
		op_set_target(op, OP_BRANCH, near);
	} else if (bits(word, 31, 24) == 0xd4) {
		op->kind = (word & 0x00e0001f) == 1 ? OP_SYSTEM_CALL : OP_TRAP;
	} else if (bits(word, 31, 25) == 0x6b) {
		decode_indirect(code, address, word, op);
	} else if (bits(word, 31, 21) == 0x6a9) {
		clobber_general(op, bits(word, 4, 0)); /* mrs */
	}
}

static void decode_pair(uint32_t word, struct op *op)
{
	const unsigned rn = bits(word, 9, 5), width = bits(word, 31, 30), mode = bits(word, 24, 23);
	const bool is_vector = bit(word, 26), load = bit(word, 22);
	const int32_t offset =
		sign_extend(bits(word, 21, 15), 7) * (4 << (is_vector ? width : width / 2));

	if (!is_vector && width == 2) {
		op_set_transfer(op, load, rn, offset, mode == 1, mode == 3);
		op_list(op, general(bits(word, 4, 0)));
		op_list(op, general(bits(word, 14, 10)));
		return;
	}
	if (mode & 1)
		op_set(op, OP_ADD, rn, rn, offset);
	if (load && !is_vector) {
		clobber_general(op, bits(word, 4, 0));
		clobber_general(op, bits(word, 14, 10));
	}
}

static void decode_single(uint32_t word, struct op *op)
{
	const unsigned rt = bits(word, 4, 0), rn = bits(word, 9, 5), opcode = bits(word, 23, 22);
	const bool is_vector = bit(word, 26), is_scaled = bit(word, 24);
	const bool is_double = !is_vector && bits(word, 31, 30) == 3;
	const bool has_offset = is_scaled || !bit(word, 21);
	const unsigned mode = is_scaled ? 0 : bits(word, 11, 10);
	const int32_t offset =
		is_scaled ? (int32_t)(8 * bits(word, 21, 10)) : sign_extend(bits(word, 20, 12), 9);

	if (is_double && has_offset && opcode <= 1) {
		op_set_transfer(op, opcode == 1, rn, offset, mode == 1, mode == 3);
		op_list(op, general(rt));
		return;
	}
	if (has_offset && mode & 1)
		op_set(op, OP_ADD, rn, rn, offset);
	if (!is_vector && (opcode || (!has_offset && mode == 0)) && !(is_double && opcode == 2))
		clobber_general(op, rt); /* loads and atomics, but no prefetch */
}

static void decode_transfer(uint32_t word, struct op *op)
{
	const unsigned form = bits(word, 29, 28);

	if (form == 2) {
		decode_pair(word, op);
	} else if (form == 3) {
		decode_single(word, op);
	} else if (bit(word, 26)) {
		if (form == 0 && bit(word, 23))
			op_clobber(op, bits(word, 9, 5));
	} else if (form == 1) {
		if (bits(word, 31, 30) != 3)
			clobber_general(op, bits(word, 4, 0));
	} else { /* exclusive and ordered accesses */
		clobber_general(op, bits(word, 20, 16));
		if (bit(word, 22)) {
			clobber_general(op, bits(word, 4, 0));
			clobber_general(op, bits(word, 14, 10));
		}
	}
}

/* Of the vector and floating-point instructions, conversions and moves write core registers. */
static void decode_vector(uint32_t word, struct op *op)
{
	const bool converts = (word & 0x5f20fc00) == 0x1e200000 && bits(word, 18, 17) != 1 &&
			      bits(word, 18, 16) != 7;

	if (converts || (word & 0xbfe0ec00) == 0x0e002c00)
		clobber_general(op, bits(word, 4, 0));
}

bool a64_decode(const struct code *code, uint64_t address, struct op *op)
{
	struct cursor cursor = code_cursor(code, address);
	const uint32_t word = cursor_u32(&cursor);
	const unsigned group = bits(word, 28, 25);

	if (group == 0)
		op->kind = word >> 16 ? OP_OTHER : OP_TRAP;
	else if ((word & 0xffa0f81f) == 0x0420501f)
		op_clobber(op, ARM64_SP); /* addvl: by a size that only the CPU knows */
	else if (group >> 1 == 4)
		decode_immediate(word, op);
	else if (group >> 1 == 5)
		decode_branch(code, address, word, op);
	else if ((group & 5) == 4)
		decode_transfer(word, op);
	else if ((group & 7) == 5)
		decode_register(word, op);
	else if ((group & 7) == 7)
		decode_vector(word, op);
	return !cursor.failed && group != 1 && group != 3;
}
