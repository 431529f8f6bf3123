/* The ARM instruction set, by chapter A5 of the ARMv7-A Architecture Reference Manual. */
#include "arch/arm/isa.h"

enum {
	OPCODE_SUB = 2,
	OPCODE_ADD = 4,
	OPCODE_TST = 8,
	OPCODE_CMP = 10,
	OPCODE_CMN = 11,
	OPCODE_MOV = 13,
	OPCODE_MVN = 15,
};

static const uint32_t MOV_LR_PC = 0x01a0e00f;		 /* without its condition */
static const uint32_t LOAD_IP_LITERAL = 0xe59fc;	 /* without its offset */
static const uint32_t LOAD_HELPER_PAGE_END = 0x03e00a0f; /* mvn r0, #0xf000 */
static const uint32_t PLT_HEADER_JUMP = 0xe5bef008;	 /* ldr pc, [lr, #8]! */

void a32_set_add(struct op *op, unsigned rd, unsigned rn, int32_t value, uint64_t pc)
{
	if (rn == ARM_PC)
		op_set(op, OP_ADD, rd, NO_REGISTER, (int32_t)address_plus(pc, value));
	else
		op_set(op, OP_ADD, rd, rn, value);
}

void a32_set_multiple(struct op *op, bool load, unsigned rn, unsigned mask, bool up, bool before,
		      bool writes_back)
{
	for (unsigned left = mask; left; left &= left - 1)
		op_list(op, (unsigned)__builtin_ctz(left));

	const int32_t size = 4 * op->count;

	op_set(op, load ? OP_LOAD : OP_STORE, NO_REGISTER, rn,
	       (up ? 0 : -size) + (up == before ? 4 : 0));
	op->writeback = writes_back ? signed_by(up, (uint32_t)size) : 0;
}

void a32_decode_coprocessor(uint32_t word, struct op *op)
{
	const unsigned rn = bits(word, 19, 16), rt = bits(word, 15, 12);

	if (bit(word, 25)) {
		if (!bit(word, 24) && bit(word, 20) && bit(word, 4) && rt != ARM_PC)
			op_clobber(op, rt); /* mrc, vmov to a core register */
	} else if (bits(word, 24, 20) == 5) {
		op_clobber(op, rt); /* mrrc */
		op_clobber(op, rn);
	} else if (bit(word, 21) && rn != ARM_PC) { /* vpush, vpop and their kin */
		op_set(op, OP_ADD, rn, rn, signed_by(bit(word, 23), 4 * bits(word, 7, 0)));
	}
}

void a32_decode_vector_transfer(uint32_t word, struct op *op)
{
	if (bits(word, 3, 0) != ARM_PC)
		op_clobber(op, bits(word, 19, 16));
}

static void decode_immediate(uint32_t word, uint64_t pc, struct op *op)
{
	const unsigned opcode = bits(word, 24, 21), rn = bits(word, 19, 16),
		       rd = bits(word, 15, 12);
	const uint32_t value = a32_immediate(word);
	const int32_t wide = (int32_t)(rn << 12 | bits(word, 11, 0));

	if (bits(word, 24, 20) == 0x10)
		op_set(op, OP_ADD, rd, NO_REGISTER, wide);
	else if (bits(word, 24, 20) == 0x14)
		op_set(op, OP_SET_TOP, rd, rd, wide);
	else if (opcode == OPCODE_CMP)
		op_set(op, OP_COMPARE, NO_REGISTER, rn, (int32_t)value);
	else if (opcode == OPCODE_ADD || opcode == OPCODE_SUB)
		a32_set_add(op, rd, rn, signed_by(opcode == OPCODE_ADD, value), pc);
	else if (opcode == OPCODE_MOV || opcode == OPCODE_MVN)
		op_set(op, OP_ADD, rd, NO_REGISTER,
		       (int32_t)(opcode == OPCODE_MOV ? value : ~value));
	else if (opcode < OPCODE_TST || opcode > OPCODE_CMN)
		op_clobber(op, rd);
}

static void decode_register(const struct code *code, uint32_t word, uint64_t pc, struct op *op)
{
	const unsigned opcode = bits(word, 24, 21), rn = bits(word, 19, 16),
		       rd = bits(word, 15, 12);
	const unsigned rm = bits(word, 3, 0), shift = bits(word, 11, 7);
	const bool shifts_left = bits(word, 6, 4) == 0;
	const bool is_veneer = rd == ARM_PC && code_u32(code, pc - 12) >> 12 == LOAD_IP_LITERAL;

	if (opcode >= OPCODE_TST && opcode <= OPCODE_CMN)
		return;
	if (opcode == OPCODE_ADD && rd == ARM_PC && rn == ARM_PC && shifts_left &&
	    (shift || !is_veneer))
		op_set_switch(op, shift == 2 ? rm : NO_REGISTER, TABLE_BRANCHES, pc);
	else if (opcode == OPCODE_ADD && rd == ARM_PC && is_veneer)
		op->kind = OP_STUB_JUMP;
	else if (opcode == OPCODE_MOV && shifts_left && !shift)
		a32_set_add(op, rd, rm, 0, pc);
	else if ((opcode == OPCODE_ADD || opcode == OPCODE_SUB) && shifts_left)
		op_set_add_register(op, rd, rn, rm, signed_by(opcode == OPCODE_ADD, 1u << shift));
	else
		op_clobber(op, rd);
}

static void decode_miscellaneous(uint32_t word, struct op *op)
{
	const uint32_t form = word & 0x0ffffff0;

	if (form == 0x012fff10 || form == 0x012fff30)
		op_set(op, bit(word, 5) ? OP_CALL : OP_JUMP, NO_REGISTER, bits(word, 3, 0), 0);
	else if (bits(word, 7, 4) == 7)
		op->kind = OP_TRAP;
	else if (bit(word, 7)) { /* halfword multiplies */
		op_clobber(op, bits(word, 19, 16));
		if (bits(word, 22, 21) == 2)
			op_clobber(op, bits(word, 15, 12));
	} else if (bits(word, 15, 12) != ARM_PC)
		op_clobber(op, bits(word, 15, 12));
}

/* Multiplies, exclusive accesses, and transfers of halfwords and pairs. */
static void decode_extra(uint32_t word, struct op *op)
{
	const unsigned rn = bits(word, 19, 16), rt = bits(word, 15, 12), form = bits(word, 6, 5);
	const bool after = !bit(word, 24), is_pair = !bit(word, 20) && form >= 2;

	if (form == 0 && !bit(word, 24)) {
		op_clobber(op, rn);
		if (bit(word, 23) || bits(word, 22, 21) == 2)
			op_clobber(op, rt);
	} else if (form == 0) {
		op_clobber(op, rt);
		if (bits(word, 23, 20) == 0xb)
			op_clobber(op, rt | 1);
		op->clobbers &= ~REGISTER_BIT(ARM_PC);
	} else if (is_pair && bit(word, 22)) {
		op_set_transfer(op, form == 2, rn,
				signed_by(bit(word, 23), bits(word, 11, 8) << 4 | bits(word, 3, 0)),
				after, bit(word, 21));
		op_list(op, rt);
		op_list(op, rt | 1);
	} else {
		if (bit(word, 20) || form == 2)
			op_clobber(op, rt);
		if (is_pair && form == 2)
			op_clobber(op, rt | 1);
		if (after || bit(word, 21))
			op_clobber(op, rn);
	}
}

static void decode_load_of_pc(uint32_t word, uint64_t pc, struct op *op)
{
	const unsigned rn = bits(word, 19, 16);

	if (word == PLT_HEADER_JUMP) {
		/* The resolver pops the lr that the header pushed, so this acts as a return. */
		a32_set_multiple(op, true, ARM_SP, 1u << ARM_PC, true, false, true);
	} else if (!bit(word, 25)) {
		op->kind = rn == ARM_IP || rn == ARM_PC ? OP_STUB_JUMP : OP_JUMP;
	} else if (rn == ARM_PC && bits(word, 11, 4) == 0x10) {
		op_set_switch(op, bits(word, 3, 0), TABLE_ADDRESSES, pc);
	} else {
		op->kind = OP_LABEL_JUMP;
	}
}

static void decode_transfer(uint32_t word, uint64_t pc, struct op *op)
{
	const unsigned rn = bits(word, 19, 16), rt = bits(word, 15, 12);
	const bool load = bit(word, 20), after = !bit(word, 24);
	const int32_t offset = signed_by(bit(word, 23), bits(word, 11, 0));

	if (load && rt == ARM_PC && rn != ARM_SP) {
		decode_load_of_pc(word, pc, op);
	} else if (bit(word, 25) || bit(word, 22)) {
		if (load)
			op_clobber(op, rt);
		if (after || bit(word, 21))
			op_clobber(op, rn);
	} else if (load && rn == ARM_PC) {
		op->rd = (uint8_t)rt;
		op_set_target(op, OP_LITERAL, address_plus(pc, offset));
	} else {
		op_set_transfer(op, load, rn, offset, after, bit(word, 21));
		op_list(op, rt);
	}
}

static void decode_media(uint32_t word, struct op *op)
{
	if (bits(word, 24, 20) == 0x1f && bits(word, 7, 5) == 7) {
		op->kind = OP_TRAP;
	} else if (bits(word, 24, 23) == 2 || bits(word, 24, 20) == 0x18) {
		op_clobber(op, bits(word, 19, 16));
		if (bits(word, 24, 20) == 0x14)
			op_clobber(op, bits(word, 15, 12));
	} else {
		op_clobber(op, bits(word, 15, 12));
	}
}

static void decode_conditional(const struct code *code, uint32_t word, uint64_t pc, struct op *op)
{
	switch (bits(word, 27, 25)) {
	case 0:
		if (bit(word, 7) && bit(word, 4))
			decode_extra(word, op);
		else if (bits(word, 24, 23) == 2 && !bit(word, 20))
			decode_miscellaneous(word, op);
		else
			decode_register(code, word, pc, op);
		break;
	case 1:
		decode_immediate(word, pc, op);
		break;
	case 2:
	case 3:
		if (bit(word, 25) && bit(word, 4))
			decode_media(word, op);
		else
			decode_transfer(word, pc, op);
		break;
	case 4:
		a32_set_multiple(op, bit(word, 20), bits(word, 19, 16), bits(word, 15, 0),
				 bit(word, 23), bit(word, 24), bit(word, 21));
		break;
	case 5:
		op_set_target(op, bit(word, 24) ? OP_CALL : OP_BRANCH,
			      address_plus(pc, sign_extend(word << 2, 26)));
		break;
	default:
		if (bits(word, 27, 24) == 0xf)
			op->kind = OP_SYSTEM_CALL;
		else
			a32_decode_coprocessor(word, op);
	}
}

static bool decode_unconditional(uint32_t word, uint64_t pc, struct op *op)
{
	if (bits(word, 27, 25) == 5)
		op_set_target(op, OP_CALL,
			      address_plus(pc, sign_extend(word << 2 | bit(word, 24) << 1, 26)));
	else if (bits(word, 27, 24) == 4 && !bit(word, 20))
		a32_decode_vector_transfer(word, op);
	return bits(word, 27, 24) != 0xf && bits(word, 27, 25) != 4;
}

/* Any ARM instruction may write the pc. Compilers keep bx for calls, and use these for labels. */
static void classify_jump(const struct code *code, uint64_t address, struct op *op)
{
	if (op->rd == ARM_PC || op->clobbers & REGISTER_BIT(ARM_PC)) {
		const bool returns = op->kind == OP_ADD && op->rn == ARM_LR && !op->value;
		/* __aeabi_read_tp and the like enter the kernel's page from its last address. */
		const bool enters_helper = op->kind == OP_ADD && op->value < 0 &&
					   bits(code_u32(code, address - 4), 27, 0) ==
						   (LOAD_HELPER_PAGE_END | (uint32_t)op->rn << 12);

		op->kind = returns ? OP_JUMP : enters_helper ? OP_STUB_JUMP : OP_LABEL_JUMP;
		op->rd = NO_REGISTER;
	} else if (op->kind == OP_JUMP && op->rn == ARM_IP) {
		op->kind = OP_STUB_JUMP;
	}
	/* Before ARMv5 an indirect call set lr by hand. */
	if ((op->kind == OP_JUMP || op->kind == OP_STUB_JUMP || op->kind == OP_LABEL_JUMP ||
	     op_transfers(op, OP_LOAD, ARM_PC)) &&
	    bits(code_u32(code, address - 4), 27, 0) == MOV_LR_PC)
		op_set(op, OP_CALL, NO_REGISTER, ARM_IP, 0);
}

bool a32_decode(const struct code *code, uint64_t address, struct op *op)
{
	struct cursor cursor = code_cursor(code, address);
	const uint32_t word = cursor_u32(&cursor);

	if (cursor.failed)
		return false;
	if (bits(word, 31, 28) == 0xf)
		return decode_unconditional(word, address + 8, op);
	op->condition = (uint8_t)bits(word, 31, 28);
	decode_conditional(code, word, address + 8, op);
	classify_jump(code, address, op);
	return true;
}
