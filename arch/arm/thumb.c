/* The Thumb instruction set, by chapter A6 of the ARMv7-A Architecture Reference Manual. */
#include "arch/arm/isa.h"

enum {
	/* How far before a bx the instruction that marks its target as Thumb may be scheduled. */
	LABEL_MARK_REACH = 32,

	OPCODE_ORR = 2,
	OPCODE_ORN = 3,
	OPCODE_ADD = 8,
	OPCODE_SUB = 13,
};

/* gcc sets the Thumb bit of a label by hand, with an orr; a function pointer has it already. */
static bool is_marked_label(const struct code *code, uint64_t address, unsigned number)
{
	for (unsigned back = 2; back <= LABEL_MARK_REACH; back += 2) {
		const uint32_t word = code_u32(code, address - back);
		const uint16_t half = (uint16_t)word;

		if ((word & 0xfffffff0) == (number << 24 | 0x1f040))
			return true;
		if (half == 0xe8bd || half >> 9 == 0x5e ||
		    (half >> 11 == 0x0d && bits(half, 2, 0) == number))
			break; /* an epilogue, or a load of the register, has come since */
	}
	return false;
}

static void decode_exchange(const struct code *code, uint64_t address, unsigned rm, struct op *op)
{
	/* gcc's far switch: ldr.w rX, [rm, index, lsl #2]; add rm, rX; bx rm; the table. */
	const uint32_t load = code_u32(code, address - 6);
	const unsigned add = 0x4400 | (rm & 8) << 4 | bits(load, 31, 28) << 3 | (rm & 7);

	if (rm == ARM_PC)
		op_set_target(op, OP_EXCHANGE, word_below(address + 4));
	else if ((load & 0x0ff0ffff) == (0x0020f850 | rm) && code_u16(code, address - 2) == add)
		op_set_switch(op, bits(load, 19, 16), TABLE_OFFSETS, word_below(address + 4));
	else if (is_marked_label(code, address, rm))
		op->kind = OP_LABEL_JUMP;
	else
		op_set(op, rm == ARM_IP ? OP_STUB_JUMP : OP_JUMP, NO_REGISTER, rm, 0);
}

/* Thumb-1 has no table branch, so gcc calls libgcc's __gnu_thumb1_case_*, which add to lr. */
static void note_case_helper(const struct code *code, struct op *op)
{
	static const struct {
		uint8_t load_at;
		uint16_t load;
		enum table_form form;
	} helpers[] = {
		{ 8, 0x5c09, TABLE_BYTES },	 { 8, 0x5609, TABLE_SIGNED_BYTES },
		{ 10, 0x5a09, TABLE_HALFWORDS }, { 10, 0x5e09, TABLE_SIGNED_HALFWORDS },
		{ 12, 0x5808, TABLE_OFFSETS },
	};

	/* push {r1} or {r0, r1}; mov r1, lr */
	if (op->kind != OP_CALL || (code_u32(code, op->target) | 1) != 0x4671b403)
		return;
	for (size_t i = 0; i < ARRAY_COUNT(helpers); i++) {
		if (code_u16(code, op->target + helpers[i].load_at) == helpers[i].load) {
			op->has_table = true;
			op->value = (int32_t)helpers[i].form;
		}
	}
}

/* add lr, r1; pop; bx lr. Until that has run, lr tells the caller, so it counts as a no-op. */
static bool is_in_case_helper(const struct code *code, uint64_t address, uint16_t half)
{
	return half == 0x448e && (code_u32(code, address + 2) | 1) == 0x4770bc03;
}

static void decode_high_registers(const struct code *code, uint64_t address, uint16_t half,
				  struct op *op)
{
	const unsigned rd = bit(half, 7) << 3 | bits(half, 2, 0), rm = bits(half, 6, 3);
	const unsigned form = bits(half, 9, 8);
	/* libgcc's division jumps into an unrolled loop: adr; add.w; mov.w; mov pc. */
	const uint16_t adr = code_u16(code, address - 10);

	if (form == 3 && bit(half, 7))
		op_set(op, OP_CALL, NO_REGISTER, rm, 0);
	else if (form == 3)
		decode_exchange(code, address, rm, op);
	else if (form == 1 || is_in_case_helper(code, address, half))
		return;
	else if (rd == ARM_PC && form == 0)
		op->kind = rm == ARM_IP ? OP_STUB_JUMP : OP_LABEL_JUMP;
	else if (rd == ARM_PC && adr >> 11 == 0x14 &&
		 code_u16(code, address - 8) == (0xeb00 | bits(adr, 10, 8)))
		op_set_switch(op, NO_REGISTER, TABLE_BRANCHES,
			      word_below(address - 6) + 4 * bits(adr, 7, 0));
	else if (rd == ARM_PC)
		op_set(op, rm == ARM_LR ? OP_JUMP : OP_LABEL_JUMP, NO_REGISTER, rm, 0);
	else if (form == 0)
		op_set_add_register(op, rd, rd, rm, 1);
	else
		a32_set_add(op, rd, rm, 0, address + 4);
}

static void decode_narrow_arithmetic(uint16_t half, struct op *op)
{
	const unsigned rd = bits(half, 2, 0), rn = bits(half, 5, 3), third = bits(half, 8, 6);
	const unsigned high = bits(half, 10, 8), byte = bits(half, 7, 0);

	switch (bits(half, 13, 11)) {
	case 0:
		if (bits(half, 10, 6))
			op_set_add_register(op, rd, NO_REGISTER, rn,
					    (int32_t)(1u << bits(half, 10, 6)));
		else
			op_set(op, OP_ADD, rd, rn, 0);
		break;
	case 3:
		if (bit(half, 10))
			op_set(op, OP_ADD, rd, rn, signed_by(!bit(half, 9), third));
		else
			op_set_add_register(op, rd, rn, third, signed_by(!bit(half, 9), 1));
		break;
	case 4:
		op_set(op, OP_ADD, high, NO_REGISTER, (int32_t)byte);
		break;
	case 5:
		op_set(op, OP_COMPARE, NO_REGISTER, high, (int32_t)byte);
		break;
	case 6:
	case 7:
		op_set(op, OP_ADD, high, high, signed_by(!bit(half, 11), byte));
		break;
	default:
		op_clobber(op, rd);
	}
}

static bool decode_narrow_miscellaneous(uint16_t half, uint64_t pc, struct op *op)
{
	const unsigned form = bits(half, 11, 8), list = bits(half, 7, 0);

	if (form == 0) {
		op_set(op, OP_ADD, ARM_SP, ARM_SP, signed_by(!bit(half, 7), 4 * bits(half, 6, 0)));
	} else if ((form & 5) == 1) {
		op->condition = CONDITION_ON_REGISTER;
		op_set_target(op, OP_BRANCH, pc + (bit(half, 9) << 6 | bits(half, 7, 3) << 1));
	} else if (form == 2 || form == 10) {
		op_clobber(op, bits(half, 2, 0));
	} else if (form == 4 || form == 5) {
		a32_set_multiple(op, false, ARM_SP, list | bit(half, 8) << ARM_LR, false, true,
				 true);
	} else if (form == 12 || form == 13) {
		a32_set_multiple(op, true, ARM_SP, list | bit(half, 8) << ARM_PC, true, false,
				 true);
	} else if (form == 14) {
		op->kind = OP_TRAP;
	} else if (form == 15 && bits(half, 3, 0)) {
		op_set(op, OP_IF_THEN, NO_REGISTER, NO_REGISTER, (int32_t)list);
	}
	return form != 7 && form != 8;
}

static void decode_narrow_branch(uint16_t half, uint64_t pc, struct op *op)
{
	const unsigned condition = bits(half, 11, 8);

	if (condition >= CONDITION_ALWAYS) {
		op->kind = condition == CONDITION_ALWAYS ? OP_TRAP : OP_SYSTEM_CALL;
		return;
	}
	op->condition = (uint8_t)condition;
	op_set_target(op, OP_BRANCH, address_plus(pc, sign_extend((uint32_t)half << 1, 9)));
}

static bool decode_narrow(const struct code *code, uint64_t address, uint16_t half, struct op *op)
{
	const uint64_t pc = address + 4;
	const unsigned low = bits(half, 2, 0), high = bits(half, 10, 8), byte = bits(half, 7, 0);
	const bool load = bit(half, 11);

	op->length = 2;
	switch (half >> 12) {
	case 0x4:
		if (load) {
			op->rd = (uint8_t)high;
			op_set_target(op, OP_LITERAL, word_below(pc) + 4 * byte);
		} else if (bit(half, 10)) {
			decode_high_registers(code, address, half, op);
		} else if (bits(half, 9, 8) != 2 || bits(half, 7, 6) == 1) { /* not tst, cmp, cmn */
			op_clobber(op, low);
		}
		break;
	case 0x5:
		if (bits(half, 11, 9) >= 3)
			op_clobber(op, low);
		break;
	case 0x6:
		op_set_transfer(op, load, bits(half, 5, 3), (int32_t)(4 * bits(half, 10, 6)), false,
				false);
		op_list(op, low);
		break;
	case 0x7:
	case 0x8:
		if (load)
			op_clobber(op, low);
		break;
	case 0x9:
		op_set_transfer(op, load, ARM_SP, (int32_t)(4 * byte), false, false);
		op_list(op, high);
		break;
	case 0xa:
		a32_set_add(op, high, load ? ARM_SP : ARM_PC, (int32_t)(4 * byte), word_below(pc));
		break;
	case 0xb:
		return decode_narrow_miscellaneous(half, pc, op);
	case 0xc:
		a32_set_multiple(op, load, high, byte, true, false, !load || !bit(byte, high));
		break;
	case 0xd:
		decode_narrow_branch(half, pc, op);
		break;
	case 0xe:
		op_set_target(op, OP_BRANCH,
			      address_plus(pc, sign_extend((uint32_t)half << 1, 12)));
		break;
	default:
		decode_narrow_arithmetic(half, op);
	}
	return true;
}

/* From here on `word` has the first halfword on top, as the manual draws it. */
static void decode_pair_or_exclusive(uint32_t word, uint64_t pc, struct op *op)
{
	const unsigned rn = bits(word, 19, 16), rt = bits(word, 15, 12), rt2 = bits(word, 11, 8);

	if (bit(word, 24) || bit(word, 21)) {
		op_set_transfer(op, bit(word, 20), rn,
				signed_by(bit(word, 23), 4 * bits(word, 7, 0)), !bit(word, 24),
				bit(word, 21));
		op_list(op, rt);
		op_list(op, rt2);
	} else if ((word & 0xfff0ffe0) == 0xe8d0f000) {
		if (rn == ARM_PC)
			op_set_switch(op, bits(word, 3, 0),
				      bit(word, 4) ? TABLE_HALFWORDS : TABLE_BYTES, pc);
		else
			op->kind = OP_LABEL_JUMP;
	} else if (bit(word, 20)) {
		op_clobber(op, rt);
		op_clobber(op, rt2);
	} else {
		op_clobber(op, bit(word, 23) ? bits(word, 3, 0) : rt2);
	}
}

static void decode_shifted_register(uint32_t word, struct op *op)
{
	const unsigned opcode = bits(word, 24, 21), rn = bits(word, 19, 16), rd = bits(word, 11, 8);
	const unsigned rm = bits(word, 3, 0), shift = bits(word, 14, 12) << 2 | bits(word, 7, 6);
	const bool is_plain = rd != ARM_PC && bits(word, 5, 4) == 0;

	if (is_plain && opcode == OPCODE_ORR && rn == ARM_PC && !shift)
		op_set(op, OP_ADD, rd, rm, 0);
	else if (is_plain && (opcode == OPCODE_ADD || opcode == OPCODE_SUB))
		op_set_add_register(op, rd, rn, rm, signed_by(opcode == OPCODE_ADD, 1u << shift));
	else
		op_clobber(op, rd);
}

static uint32_t expand_immediate(uint32_t field)
{
	static const uint32_t spreads[] = { 0x00000001, 0x00010001, 0x01000100, 0x01010101 };

	if (field < 0x400)
		return bits(field, 7, 0) * spreads[field >> 8];
	return (0x80 | bits(field, 6, 0)) << (32 - (field >> 7));
}

static void decode_immediate(uint32_t word, uint64_t pc, struct op *op)
{
	const unsigned opcode = bits(word, 24, 21), rn = bits(word, 19, 16), rd = bits(word, 11, 8);
	const uint32_t field = bit(word, 26) << 11 | bits(word, 14, 12) << 8 | bits(word, 7, 0);
	const uint32_t value = expand_immediate(field);
	const unsigned plain = bits(word, 25, 20);

	if (rd == ARM_PC) {
		if (opcode == OPCODE_SUB)
			op_set(op, OP_COMPARE, NO_REGISTER, rn, (int32_t)value);
	} else if (plain == 0x20 || plain == 0x2a) { /* addw, subw */
		a32_set_add(op, rd, rn, signed_by(plain == 0x20, field), word_below(pc));
	} else if (plain == 0x24) {
		op_set(op, OP_ADD, rd, NO_REGISTER, (int32_t)(rn << 12 | field));
	} else if (plain == 0x2c) {
		op_set(op, OP_SET_TOP, rd, rd, (int32_t)(rn << 12 | field));
	} else if (!bit(word, 25) && (opcode == OPCODE_ADD || opcode == OPCODE_SUB)) {
		op_set(op, OP_ADD, rd, rn, signed_by(opcode == OPCODE_ADD, value));
	} else if (!bit(word, 25) && rn == ARM_PC &&
		   (opcode == OPCODE_ORR || opcode == OPCODE_ORN)) {
		op_set(op, OP_ADD, rd, NO_REGISTER,
		       (int32_t)(opcode == OPCODE_ORR ? value : ~value));
	} else {
		op_clobber(op, rd);
	}
}

static bool decode_wide_branch(uint32_t word, uint64_t pc, struct op *op)
{
	const uint32_t sign = bit(word, 26), j1 = bit(word, 13), j2 = bit(word, 11);
	const uint32_t low = bits(word, 10, 0) << 1;

	if (bit(word, 14) || bit(word, 12)) {
		const uint32_t far = sign << 24 | (uint32_t)(j1 == sign) << 23 |
				     (uint32_t)(j2 == sign) << 22 | bits(word, 25, 16) << 12 | low;

		op_set_target(
			op, bit(word, 14) ? OP_CALL : OP_BRANCH,
			address_plus(bit(word, 12) ? pc : word_below(pc), sign_extend(far, 25)));
		return bit(word, 12) || !bit(word, 0);
	}
	if (bits(word, 25, 23) != 7) {
		const uint32_t near =
			sign << 20 | j2 << 19 | j1 << 18 | bits(word, 21, 16) << 12 | low;

		op->condition = (uint8_t)bits(word, 25, 22);
		op_set_target(op, OP_BRANCH, address_plus(pc, sign_extend(near, 21)));
	} else if (sign) {
		op->kind = OP_TRAP;
	} else if (bits(word, 22, 21) == 3) {
		op_clobber(op, bits(word, 11, 8)); /* mrs */
	}
	return true;
}

static void decode_load_of_pc(const struct code *code, uint64_t address, uint32_t word,
			      struct op *op)
{
	const unsigned rn = bits(word, 19, 16);
	const uint64_t table = word_below(address + 6);
	struct op before = { 0 };

	if (bit(word, 23) || bit(word, 11) || rn == ARM_PC) {
		op->kind = rn == ARM_IP || rn == ARM_PC ? OP_STUB_JUMP : OP_JUMP;
		return;
	}
	/* gcc's far switch in code at a fixed address has its table next, found by an adr. */
	op->kind = OP_LABEL_JUMP;
	if (!thumb_is_wide(code_u16(code, address - 2)))
		decode_narrow(code, address - 2, code_u16(code, address - 2), &before);
	if (before.kind == OP_ADD && before.rd == rn && (uint32_t)before.value == table)
		op_set_switch(op, bits(word, 3, 0), TABLE_ADDRESSES, table);
}

static bool decode_transfer(const struct code *code, uint64_t address, uint32_t word, struct op *op)
{
	const unsigned rn = bits(word, 19, 16), rt = bits(word, 15, 12), size = bits(word, 22, 21);
	const bool load = bit(word, 20), is_far = bit(word, 23) || rn == ARM_PC;
	const bool is_indexed = !is_far && !bit(word, 11);
	const bool after = !is_far && !bit(word, 10), writes_back = !is_far && bit(word, 8);
	const int32_t offset = is_far ? signed_by(bit(word, 23), bits(word, 11, 0))
				      : signed_by(bit(word, 9), bits(word, 7, 0));

	if (size == 2 && load && rt == ARM_PC && rn != ARM_SP) {
		decode_load_of_pc(code, address, word, op);
	} else if (size != 2 || is_indexed) {
		if (load)
			op_clobber(op, rt);
		if (!is_indexed && writes_back)
			op_set(op, OP_ADD, rn, rn, offset);
	} else if (load && rn == ARM_PC) {
		op->rd = (uint8_t)rt;
		op_set_target(op, OP_LITERAL, address_plus(word_below(address + 4), offset));
	} else {
		op_set_transfer(op, load, rn, offset, after, writes_back);
		op_list(op, rt);
	}
	return size != 3;
}

static bool decode_wide(const struct code *code, uint64_t address, uint32_t word, struct op *op)
{
	const uint64_t pc = address + 4;

	switch (bits(word, 28, 25)) {
	case 0x4:
		if (bit(word, 22)) {
			decode_pair_or_exclusive(word, pc, op);
			return true;
		}
		a32_set_multiple(op, bit(word, 20), bits(word, 19, 16), bits(word, 15, 0),
				 bit(word, 23), bit(word, 24), bit(word, 21));
		return bit(word, 23) != bit(word, 24) && !bit(word, ARM_SP);
	case 0x5:
		decode_shifted_register(word, op);
		return !bit(word, 15);
	case 0x6:
	case 0x7:
	case 0xe:
	case 0xf:
		a32_decode_coprocessor(word, op);
		return true;
	case 0xc:
		if (!bit(word, 24) || bit(word, 20))
			return decode_transfer(code, address, word, op);
		a32_decode_vector_transfer(word, op);
		return true;
	case 0xd:
		op_clobber(op, bits(word, 11, 8));
		if (bits(word, 24, 23) == 3)
			op_clobber(op, bits(word, 15, 12));
		return true;
	default:
		if (bit(word, 15))
			return decode_wide_branch(word, pc, op);
		decode_immediate(word, pc, op);
		return true;
	}
}

bool thumb_decode(const struct code *code, uint64_t address, struct op *op)
{
	struct cursor cursor = code_cursor(code, address);
	const uint16_t first = cursor_u16(&cursor);

	if (!thumb_is_wide(first))
		return !cursor.failed && decode_narrow(code, address, first, op);

	const uint32_t word = (uint32_t)first << 16 | cursor_u16(&cursor);
	const bool defined = !cursor.failed && decode_wide(code, address, word, op);

	note_case_helper(code, op);
	/* Thumb-1 has no far branch either. No function begins with a goto's "mov pc, rN". */
	if (op->kind == OP_CALL && bit(word, 12) && (code_u16(code, op->target) & 0xffc7) == 0x4687)
		op->kind = OP_BRANCH;
	/* Where wide encodings name the pc as a destination, they mean that there is none. */
	op->clobbers &= ~REGISTER_BIT(ARM_PC);
	return defined;
}
