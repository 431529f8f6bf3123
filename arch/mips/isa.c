/* By the opcode tables in volume II of the MIPS32 manual, up to release 5. */
#include "arch/mips/isa.h"

enum opcode {
	OPCODE_SPECIAL = 0,
	OPCODE_REGIMM = 1,
	OPCODE_J = 2,
	OPCODE_JAL = 3,
	OPCODE_BEQ = 4,
	OPCODE_BGTZ = 7,
	OPCODE_ADDI = 8,
	OPCODE_ADDIU = 9,
	OPCODE_ORI = 13,
	OPCODE_LUI = 15,
	OPCODE_COP1 = 17,
	OPCODE_BEQL = 20,
	OPCODE_BGTZL = 23,
	OPCODE_SPECIAL2 = 28,
	OPCODE_JALX = 29,
	OPCODE_SPECIAL3 = 31,
	OPCODE_LB = 32,
	OPCODE_LW = 35,
	OPCODE_LWR = 38,
	OPCODE_SW = 43,
	OPCODE_LL = 48,
	OPCODE_SC = 56,
};

enum function {
	FUNCTION_JR = 8,
	FUNCTION_JALR = 9,
	FUNCTION_SYSCALL = 12,
	FUNCTION_BREAK = 13,
	FUNCTION_BSHFL = 32,
	FUNCTION_ADDU = 33,
	FUNCTION_SUBU = 35,
	FUNCTION_OR = 37,
	FUNCTION_FIRST_TRAP = 48,
};

enum {
	FORMAT_BRANCH = 8,
};

static const uint32_t TRAP_ALWAYS = 0x00000034; /* teq zero, zero */

static unsigned general(unsigned number)
{
	return number ? number : NO_REGISTER;
}

static void clobber(struct op *op, unsigned number)
{
	if (number)
		op_clobber(op, number);
}

bool mips_has_delay_slot(uint32_t word)
{
	const unsigned opcode = word >> 26;

	if (opcode == OPCODE_SPECIAL)
		return bits(word, 5, 0) == FUNCTION_JR || bits(word, 5, 0) == FUNCTION_JALR;
	if (opcode == OPCODE_REGIMM)
		return !bits(word, 19, 18);
	if (opcode == OPCODE_COP1)
		return bits(word, 25, 21) == FORMAT_BRANCH;
	return opcode <= OPCODE_BGTZ || (opcode >= OPCODE_BEQL && opcode <= OPCODE_BGTZL);
}

/* A stub for lazy binding copies ra to t7, and the resolver returns there. */
static bool is_in_lazy_stub(const struct code *code, uint64_t address)
{
	return (code_u32(code, address - 4) & ~UINT32_C(4)) == 0x03e07821;
}

static void decode_indirect(const struct code *code, uint64_t address, uint32_t word, struct op *op)
{
	const unsigned rs = bits(word, 25, 21);
	enum op_kind kind = OP_JUMP;

	if (bits(word, 15, 11))
		kind = is_in_lazy_stub(code, address) ? OP_STUB_JUMP : OP_CALL;
	else if (rs != MIPS_RA && rs != MIPS_T9) /* a tail call must go through t9 */
		kind = OP_LABEL_JUMP;
	op_set(op, kind, NO_REGISTER, rs, 0);
}

/* musl's assembly calls over a few words of data, to learn where they are. */
static bool loads_through_link(uint32_t word)
{
	return word >> 26 == OPCODE_LW && bits(word, 25, 21) == MIPS_RA;
}

static void decode_branch(const struct code *code, uint64_t address, uint32_t word, struct op *op)
{
	const unsigned opcode = word >> 26, rs = bits(word, 25, 21), rt = bits(word, 20, 16);
	const bool is_regimm = opcode == OPCODE_REGIMM, links = is_regimm && bit(rt, 4);
	const int32_t offset = sign_extend(word << 2, 18);

	if (opcode == OPCODE_SPECIAL) {
		decode_indirect(code, address, word, op);
	} else if (opcode == OPCODE_J || opcode == OPCODE_JAL) {
		op_set_target(op, opcode == OPCODE_J ? OP_BRANCH : OP_CALL,
			      ((address + 4) & ~UINT64_C(0x0fffffff)) | bits(word, 25, 0) << 2);
	} else if (links && (offset == 4 || (!rs && !bit(rt, 0)))) {
		op_clobber(op, MIPS_RA); /* it only finds its own address */
	} else if (links && loads_through_link(code_u32(code, address_plus(address + 4, offset)))) {
		op_set_target(op, OP_BRANCH, address_plus(address + 4, offset));
		op_clobber(op, MIPS_RA);
	} else {
		op_set_target(op, links ? OP_CALL : OP_BRANCH, address_plus(address + 4, offset));
		if (!links && !(opcode == OPCODE_BEQ && rs == rt) && !(is_regimm && !rs && rt == 1))
			op->condition = CONDITION_ON_REGISTER;
	}
}

static void decode_special(uint32_t word, struct op *op)
{
	const unsigned rd = bits(word, 15, 11), function = bits(word, 5, 0);
	const unsigned rs = general(bits(word, 25, 21)), rt = general(bits(word, 20, 16));

	if (function == FUNCTION_SYSCALL)
		op->kind = OP_SYSTEM_CALL;
	else if (function == FUNCTION_BREAK || word == TRAP_ALWAYS)
		op->kind = OP_TRAP;
	else if ((function == FUNCTION_OR || function == FUNCTION_ADDU) && rt == NO_REGISTER)
		op_set(op, OP_ADD, general(rd), rs, 0);
	else if (function == FUNCTION_ADDU || function == FUNCTION_SUBU)
		op_set_add_register(op, general(rd), rs, rt, function == FUNCTION_ADDU ? 1 : -1);
	else if (function < FUNCTION_FIRST_TRAP)
		clobber(op, rd);
}

static void decode_plain(const struct code *code, uint64_t address, uint32_t word, struct op *op)
{
	const unsigned opcode = word >> 26, rs = bits(word, 25, 21), rt = bits(word, 20, 16);
	const int32_t immediate = sign_extend(word, 16);
	/* A large frame's size is made by lui and ori, which then adds. */
	const bool fills_lower_half =
		rs == rt && code_u32(code, address - 4) >> 16 == (OPCODE_LUI << 10 | rt);

	if (opcode == OPCODE_SPECIAL) {
		decode_special(word, op);
	} else if (opcode == OPCODE_ADDIU || opcode == OPCODE_ADDI) {
		op_set(op, OP_ADD, general(rt), general(rs), immediate);
	} else if (opcode == OPCODE_ORI && (!rs || fills_lower_half)) {
		op_set(op, OP_ADD, general(rt), general(rs), (int32_t)bits(word, 15, 0));
	} else if (opcode == OPCODE_LUI) {
		op_set(op, OP_ADD, general(rt), NO_REGISTER, (int32_t)(word << 16));
	} else if (opcode == OPCODE_LW || opcode == OPCODE_SW) {
		op_set_transfer(op, opcode == OPCODE_LW, general(rs), immediate, false, false);
		op_list(op, general(rt));
	} else if (opcode == OPCODE_SPECIAL2 ||
		   (opcode == OPCODE_SPECIAL3 && bits(word, 5, 0) == FUNCTION_BSHFL)) {
		clobber(op, bits(word, 15, 11));
	} else if ((opcode > OPCODE_ADDIU && opcode < OPCODE_LUI) ||
		   (opcode >= OPCODE_SPECIAL3 && opcode <= OPCODE_LWR) || opcode == OPCODE_LL ||
		   opcode == OPCODE_SC || (opcode == OPCODE_COP1 && rs < 4)) {
		clobber(op, rt);
	}
}

static bool decode(const struct code *code, uint64_t address, struct op *op)
{
	const uint32_t word = code_u32(code, address), before = code_u32(code, address - 4);

	if (mips_has_delay_slot(word))
		decode_plain(code, address + 4, code_u32(code, address + 4), op);
	else if (mips_has_delay_slot(before))
		decode_branch(code, address - 4, before, op);
	else
		decode_plain(code, address, word, op);
	return code_contains(code, address) && code_contains(code, address + 3) &&
	       word >> 26 != OPCODE_JALX;
}

const struct isa isa_mips = {
	.arch = &arch_mipsel,
	.alignment = 4,
	.decode = decode,
	.system_calls = { .number_register = MIPS_V0,
			  .result_register = MIPS_V0,
			  .first = 4000,
			  .exit = 4001,
			  .exit_group = 4246,
			  .clone = 4120 },
	.preamble_reach = 192,
	.entry_reach = 256,
	.frame_register = MIPS_FP,
};
