/* By the opcode maps in book I of the Power ISA. */
#include "arch/power/isa.h"

enum opcode {
	OPCODE_ADDI = 14,
	OPCODE_BC = 16,
	OPCODE_SC = 17,
	OPCODE_B = 18,
	OPCODE_XL = 19,
	EXTENDED_BCLR = 16,
	EXTENDED_BCCTR = 528,
};

enum {
	BRANCH_ALWAYS = 0x14,
};

static const uint32_t TRAP = 0x7fe00008;

static void decode_branch(uint64_t address, uint32_t word, struct op *op)
{
	const unsigned opcode = word >> 26;
	const int32_t offset = sign_extend(word & ~UINT32_C(3), opcode == OPCODE_B ? 26 : 16);
	const bool links = bit(word, 0);

	if (opcode != OPCODE_B && (bits(word, 25, 21) & BRANCH_ALWAYS) != BRANCH_ALWAYS)
		op->condition = CONDITION_ON_REGISTER;
	if (opcode == OPCODE_XL)
		op_set(op, links ? OP_CALL : OP_JUMP, NO_REGISTER,
		       bits(word, 10, 1) == EXTENDED_BCLR ? POWER_LR : 0, 0);
	else if (!links || offset != 4) /* which only finds its own address */
		op_set_target(op, links ? OP_CALL : OP_BRANCH,
			      address_plus(bit(word, 1) ? 0 : address, offset));
}

/* It follows no value but a constant that has just been set, so it gives no frame. */
static bool decode(const struct code *code, uint64_t address, struct op *op)
{
	struct cursor cursor = code_cursor(code, address);
	const uint32_t word = cursor_u32(&cursor);
	const unsigned opcode = word >> 26, extended = bits(word, 10, 1);

	if (opcode == OPCODE_B || opcode == OPCODE_BC ||
	    (opcode == OPCODE_XL && (extended == EXTENDED_BCLR || extended == EXTENDED_BCCTR)))
		decode_branch(address, word, op);
	else if (opcode == OPCODE_SC)
		op->kind = OP_SYSTEM_CALL;
	else if (opcode == OPCODE_ADDI && !bits(word, 20, 16))
		op_set(op, OP_ADD, bits(word, 25, 21), NO_REGISTER, sign_extend(word, 16));
	else if (!opcode || word == TRAP)
		op->kind = OP_TRAP;
	else
		op->clobbers = REGISTER_RANGE(0, POWER_FP);
	if (opcode == 1) /* a prefix */
		op->length = 8;
	return !cursor.failed;
}

const struct isa isa_power = {
	.arch = &arch_ppc64el,
	.alignment = 4,
	.decode = decode,
	.system_calls = { .result_register = POWER_R3, .exit = 1, .exit_group = 234 },
};
