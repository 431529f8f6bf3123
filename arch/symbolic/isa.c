#include "arch/symbolic/isa.h"

static enum flow flow_of(const struct op *op, const struct arch *arch)
{
	switch (op->kind) {
	case OP_CALL:
		return FLOW_CALL;
	case OP_JUMP:
		return op->rn == arch->link ? FLOW_RETURN : FLOW_JUMP;
	case OP_LOAD:
		return op_transfers(op, OP_LOAD, arch->pc) ? FLOW_RETURN : FLOW_NEXT;
	case OP_BRANCH:
	case OP_EXCHANGE:
	case OP_STUB_JUMP:
	case OP_LABEL_JUMP:
	case OP_SWITCH:
		return FLOW_JUMP;
	case OP_TRAP:
		return FLOW_TRAP;
	default:
		return FLOW_NEXT;
	}
}

bool op_describe(const struct isa *isa, const struct code *code, uint64_t address,
		 struct instruction *instruction)
{
	struct op op;

	if (!op_decode(isa, code, address, &op))
		return false;

	const bool direct = op.kind == OP_BRANCH || op.kind == OP_EXCHANGE ||
			    (op.kind == OP_CALL && op.rn == NO_REGISTER);

	*instruction = (struct instruction){
		.length = op.length,
		.flow = flow_of(&op, isa->arch),
		.conditional = op.condition != CONDITION_ALWAYS,
		.has_target = direct,
		.target = direct ? op.target : 0,
	};
	return true;
}

bool op_follows_call(const struct isa *isa, const struct code *code, uint64_t address)
{
	struct op op;

	for (unsigned length = 4; length >= isa->alignment; length -= 2)
		if (op_decode(isa, code, address - length, &op) && op.kind == OP_CALL &&
		    op.length == length)
			return true;
	return false;
}
