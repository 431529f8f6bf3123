/* By the opcode maps in volume I of the RISC-V Instruction Set Manual. */
#include "arch/riscv/isa.h"

enum opcode {
	OPCODE_LOAD = 0x03,
	OPCODE_LOAD_FP = 0x07,
	OPCODE_MISC_MEM = 0x0f,
	OPCODE_IMMEDIATE = 0x13,
	OPCODE_AUIPC = 0x17,
	OPCODE_IMMEDIATE_32 = 0x1b,
	OPCODE_STORE = 0x23,
	OPCODE_STORE_FP = 0x27,
	OPCODE_REGISTER = 0x33,
	OPCODE_LUI = 0x37,
	OPCODE_MADD = 0x43,
	OPCODE_MSUB = 0x47,
	OPCODE_NMSUB = 0x4b,
	OPCODE_NMADD = 0x4f,
	OPCODE_FP = 0x53,
	OPCODE_VECTOR = 0x57,
	OPCODE_BRANCH = 0x63,
	OPCODE_JALR = 0x67,
	OPCODE_JAL = 0x6f,
	OPCODE_SYSTEM = 0x73,
};

enum {
	WIDTH_WORD = 2,
	WIDTH_DOUBLE = 3,
	FUNCTION_SUB = 0x20,
	SHARED_LENGTH_LIMIT = 28, /* in instructions */
};

static const uint32_t PLT_HEADER_LOAD = 0x0082b283; /* ld t0, 8(t0) */

static unsigned general(unsigned number)
{
	return number ? number : NO_REGISTER;
}

static void clobber(struct op *op, unsigned number)
{
	if (number)
		op_clobber(op, number);
}

static void set_add(struct op *op, unsigned rd, unsigned rn, int32_t value)
{
	op_set(op, OP_ADD, general(rd), general(rn), value);
}

static void set_transfer(struct op *op, bool load, unsigned number, unsigned base, int32_t offset)
{
	op_set_transfer(op, load, general(base), offset, false, false);
	op_list(op, general(number));
}

static void set_branch(struct op *op, uint64_t address, int32_t offset)
{
	op->condition = CONDITION_ON_REGISTER;
	op_set_target(op, OP_BRANCH, address_plus(address, offset));
}

/* A switch adds its table's entry to a label, or loads a 32-bit address, just before it jumps. */
static bool follows_table_lookup(const struct code *code, uint64_t address, unsigned rn)
{
	const uint32_t half = code_u16(code, address - 2), word = code_u32(code, address - 4);

	return ((half & 0xff83) == (0x9002 | rn << 7) && bits(half, 6, 2)) ||
	       ((half & 0xe003) == 0x4000 && 8 + bits(half, 4, 2) == rn) ||
	       (word & 0xfe007fff) == (OPCODE_REGISTER | rn << 7) ||
	       (word & 0x7fff) == (OPCODE_LOAD | rn << 7 | WIDTH_WORD << 12);
}

/* What is called with t0 as its link register is a piece of its caller, and may move sp. */
static void set_direct(struct op *op, unsigned link, uint64_t target)
{
	op_set_target(op, link == RISCV_RA || link == RISCV_T0 ? OP_CALL : OP_BRANCH, target);
	if (link != RISCV_RA)
		clobber(op, link == RISCV_T0 ? RISCV_SP : link);
}

static void set_indirect(const struct code *code, uint64_t address, unsigned link, unsigned rn,
			 struct op *op)
{
	enum op_kind kind = OP_JUMP;

	if (link == RISCV_RA || link == RISCV_T0)
		kind = OP_CALL;
	else if (rn == RISCV_T3 &&
		 (link == RISCV_T1 || code_u32(code, address - 4) == PLT_HEADER_LOAD))
		kind = OP_STUB_JUMP;
	else if (rn != RISCV_RA && follows_table_lookup(code, address, rn))
		kind = OP_LABEL_JUMP;
	op_set(op, kind, NO_REGISTER, rn, 0);
	if (link == RISCV_T0 || (kind == OP_JUMP && rn == RISCV_T0))
		op_clobber(op, RISCV_SP);
}

static void decode_jalr(const struct code *code, uint64_t address, uint32_t word, struct op *op)
{
	const unsigned link = bits(word, 11, 7), rn = bits(word, 19, 15);
	const uint32_t before = code_u32(code, address - 4);

	if (bits(before, 11, 0) == (OPCODE_AUIPC | rn << 7))
		set_direct(op, link, riscv_paired_address(address - 4, before, word));
	else
		set_indirect(code, address, link, rn, op);
}

static void decode_register(uint32_t word, struct op *op)
{
	const unsigned rd = bits(word, 11, 7), function = bits(word, 31, 25);

	if (bits(word, 14, 12) == 0 && (function == 0 || function == FUNCTION_SUB))
		op_set_add_register(op, general(rd), general(bits(word, 19, 15)),
				    general(bits(word, 24, 20)), function ? -1 : 1);
	else
		clobber(op, rd);
}

/* Comparisons, conversions and moves write integer registers. */
static bool fp_writes_general(uint32_t word)
{
	const unsigned function = bits(word, 31, 27);

	return function == 0x14 || function == 0x18 || function == 0x1c;
}

/* So do vsetvl and its kin, and the group of vmv.x.s. */
static bool vector_writes_general(uint32_t word)
{
	return bits(word, 14, 12) == 7 || (bits(word, 14, 12) == 2 && bits(word, 31, 26) == 0x10);
}

static int32_t branch_offset(uint32_t word)
{
	return sign_extend(bit(word, 31) << 12 | bit(word, 7) << 11 | bits(word, 30, 25) << 5 |
				   bits(word, 11, 8) << 1,
			   13);
}

static int32_t jump_offset(uint32_t word)
{
	return sign_extend(bit(word, 31) << 20 | bits(word, 19, 12) << 12 | bit(word, 20) << 11 |
				   bits(word, 30, 21) << 1,
			   21);
}

static void decode_word(const struct code *code, uint64_t address, uint32_t word, struct op *op)
{
	const unsigned rd = bits(word, 11, 7), rn = bits(word, 19, 15), width = bits(word, 14, 12);
	const int32_t immediate = (int32_t)word >> 20;

	switch (bits(word, 6, 0)) {
	case OPCODE_LOAD:
		if (width != WIDTH_DOUBLE)
			break;
		set_transfer(op, true, rd, rn, immediate);
		return;
	case OPCODE_STORE:
		if (width == WIDTH_DOUBLE)
			set_transfer(op, false, bits(word, 24, 20), rn,
				     sign_extend(bits(word, 31, 25) << 5 | rd, 12));
		return;
	case OPCODE_IMMEDIATE:
	case OPCODE_IMMEDIATE_32:
		if (width)
			break;
		set_add(op, rd, rn, immediate);
		return;
	case OPCODE_LUI:
		set_add(op, rd, 0, (int32_t)(word & 0xfffff000));
		return;
	case OPCODE_REGISTER:
		decode_register(word, op);
		return;
	case OPCODE_BRANCH:
		set_branch(op, address, branch_offset(word));
		return;
	case OPCODE_JAL:
		set_direct(op, rd, address_plus(address, jump_offset(word)));
		return;
	case OPCODE_JALR:
		decode_jalr(code, address, word, op);
		return;
	case OPCODE_SYSTEM:
		if (width && word != 0xc0001073) /* unimp */
			break;
		op->kind = word == OPCODE_SYSTEM ? OP_SYSTEM_CALL : OP_TRAP;
		return;
	case OPCODE_FP:
		if (fp_writes_general(word))
			break;
		return;
	case OPCODE_VECTOR:
		if (vector_writes_general(word))
			break;
		return;
	case OPCODE_LOAD_FP:
	case OPCODE_STORE_FP:
	case OPCODE_MISC_MEM:
	case OPCODE_MADD:
	case OPCODE_MSUB:
	case OPCODE_NMSUB:
	case OPCODE_NMADD:
		return;
	default:
		break;
	}
	clobber(op, rd);
}

static void decode_quadrant_0(uint32_t half, struct op *op)
{
	const unsigned rd = 8 + bits(half, 4, 2), rn = 8 + bits(half, 9, 7);
	const int32_t offset = (int32_t)(bits(half, 6, 5) << 6 | bits(half, 12, 10) << 3);

	switch (bits(half, 15, 13)) {
	case 0: /* c.addi4spn */
		if (!half)
			op->kind = OP_TRAP;
		else
			set_add(op, rd, RISCV_SP,
				(int32_t)(bits(half, 10, 7) << 6 | bits(half, 12, 11) << 4 |
					  bit(half, 5) << 3 | bit(half, 6) << 2));
		break;
	case 3: /* c.ld */
	case 7: /* c.sd */
		set_transfer(op, !bit(half, 15), rd, rn, offset);
		break;
	case 2: /* c.lw */
		op_clobber(op, rd);
		break;
	case 4: /* Zcb's loads and stores of bytes and halfwords */
		if (!bit(half, 11))
			op_clobber(op, rd);
		break;
	default:
		break;
	}
}

static int32_t short_jump_offset(uint32_t half)
{
	return sign_extend(bit(half, 12) << 11 | bit(half, 8) << 10 | bits(half, 10, 9) << 8 |
				   bit(half, 6) << 7 | bit(half, 7) << 6 | bit(half, 2) << 5 |
				   bit(half, 11) << 4 | bits(half, 5, 3) << 1,
			   12);
}

static int32_t short_branch_offset(uint32_t half)
{
	return sign_extend(bit(half, 12) << 8 | bits(half, 6, 5) << 6 | bit(half, 2) << 5 |
				   bits(half, 11, 10) << 3 | bits(half, 4, 3) << 1,
			   9);
}

static int32_t short_sp_change(uint32_t half)
{
	return sign_extend(bit(half, 12) << 9 | bits(half, 4, 3) << 7 | bit(half, 5) << 6 |
				   bit(half, 2) << 5 | bit(half, 6) << 4,
			   10);
}

static void decode_quadrant_1(uint64_t address, uint32_t half, struct op *op)
{
	const unsigned rd = bits(half, 11, 7), short_rd = 8 + bits(half, 9, 7);
	const int32_t immediate = sign_extend(bit(half, 12) << 5 | bits(half, 6, 2), 6);

	switch (bits(half, 15, 13)) {
	case 0: /* c.addi */
	case 1: /* c.addiw */
		set_add(op, rd, rd, immediate);
		break;
	case 2: /* c.li */
		set_add(op, rd, 0, immediate);
		break;
	case 3: /* c.addi16sp and c.lui; with no immediate, Zcmop's no-ops */
		if (rd == RISCV_SP)
			set_add(op, rd, rd, short_sp_change(half));
		else if (immediate)
			set_add(op, rd, 0, immediate * 4096);
		break;
	case 4:
		op_clobber(op, short_rd);
		break;
	case 5: /* c.j */
		op_set_target(op, OP_BRANCH, address_plus(address, short_jump_offset(half)));
		break;
	default: /* c.beqz and c.bnez */
		set_branch(op, address, short_branch_offset(half));
	}
}

static void decode_quadrant_2(const struct code *code, uint64_t address, uint32_t half,
			      struct op *op)
{
	const unsigned rd = bits(half, 11, 7), rm = bits(half, 6, 2);

	switch (bits(half, 15, 13)) {
	case 0: /* c.slli */
	case 2: /* c.lwsp */
		clobber(op, rd);
		break;
	case 3: /* c.ldsp */
		set_transfer(op, true, rd, RISCV_SP,
			     (int32_t)(bits(half, 4, 2) << 6 | bit(half, 12) << 5 |
				       bits(half, 6, 5) << 3));
		break;
	case 4:
		if (rm && bit(half, 12)) /* c.add */
			op_set_add_register(op, general(rd), general(rd), rm, 1);
		else if (rm) /* c.mv */
			set_add(op, rd, rm, 0);
		else if (rd) /* c.jr and c.jalr */
			set_indirect(code, address, bit(half, 12) ? RISCV_RA : 0, rd, op);
		else
			op->kind = OP_TRAP;
		break;
	case 7: /* c.sdsp */
		set_transfer(op, false, rm, RISCV_SP,
			     (int32_t)(bits(half, 9, 7) << 6 | bits(half, 12, 10) << 3));
		break;
	default:
		break;
	}
}

static bool decode_plain(const struct code *code, uint64_t address, struct op *op)
{
	struct cursor cursor = code_cursor(code, address);
	const uint32_t half = cursor_u16(&cursor), quadrant = half & 3;

	op->length = quadrant == 3 ? 4 : 2;
	if (quadrant == 0)
		decode_quadrant_0(half, op);
	else if (quadrant == 1)
		decode_quadrant_1(address, half, op);
	else if (quadrant == 2)
		decode_quadrant_2(code, address, half, op);
	else
		decode_word(code, address, half | (uint32_t)cursor_u16(&cursor) << 16, op);
	return !cursor.failed && bits(half, 4, 0) != 0x1f; /* which begins a longer instruction */
}

/* Counts the registers that code stores before it returns through t0. -1 for any other code. */
static int count_shared_stores(const struct code *code, uint64_t at, bool *stores_link)
{
	int count = 0;

	for (unsigned left = SHARED_LENGTH_LIMIT; left; left--) {
		struct op op = { .condition = CONDITION_ALWAYS };

		if (!decode_plain(code, at, &op) || op.condition != CONDITION_ALWAYS ||
		    (op.kind >= OP_CALL && op.kind != OP_BRANCH))
			return op.kind == OP_JUMP && op.rn == RISCV_T0 ? count : -1;
		count += op.kind == OP_STORE && op.rn == RISCV_SP;
		*stores_link |= op_stores_link(&op, &arch_riscv64);
		at = op.kind == OP_BRANCH ? op.target : at + op.length;
	}
	return -1;
}

bool riscv_is_in_shared_code(const struct code *code, uint64_t address)
{
	bool stores_link = false;

	return count_shared_stores(code, address, &stores_link) >= 0;
}

/* A call of the prologue that -msave-restore shares is a push of ra, s0, s1 and so on. */
static bool decode(const struct code *code, uint64_t address, struct op *op)
{
	static const uint8_t pushed[] = { RISCV_RA, RISCV_FP, RISCV_S1, 18, 19, 20, 21,
					  22,	    23,	      24,	25, 26, 27 };
	bool stores_link = false;

	if (!decode_plain(code, address, op))
		return false;
	if (op->kind != OP_CALL || op->rn != NO_REGISTER || !op->clobbers)
		return true;

	int count = count_shared_stores(code, op->target, &stores_link);

	if (!stores_link || count < 1 || count > (int)ARRAY_COUNT(pushed))
		return true;
	op_set_transfer(op, false, RISCV_SP, -8 * count, false, false);
	op->writeback = -8 * (count + count % 2);
	op->clobbers = REGISTER_BIT(RISCV_T0) | REGISTER_BIT(RISCV_T1);
	while (count)
		op_list(op, pushed[--count]);
	return true;
}

/*
 * The second half of a long instruction may read as a short one. Any halfword that cannot begin a
 * long instruction ends one, so the count of those since then that can tells which this is.
 */
static bool may_start_instruction(const struct site *site, const struct isa *isa, uint64_t address)
{
	bool starts = true;

	(void)isa;
	for (unsigned back = 2; back <= 64 && (code_u16(&site->code, address - back) & 3) == 3;
	     back += 2)
		starts = !starts;
	return starts;
}

const struct isa isa_riscv64 = {
	.arch = &arch_riscv64,
	.alignment = 2,
	.decode = decode,
	.system_calls = { .number_register = RISCV_A7,
			  .result_register = RISCV_A0,
			  .exit = 93,
			  .exit_group = 94,
			  .clone = 220 },
	.preamble_reach = 128,
	.frame_register = RISCV_FP,
	.may_start_instruction = may_start_instruction,
};
