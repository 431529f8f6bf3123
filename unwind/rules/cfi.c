#include "unwind/rules/cfi.h"

#include "unwind/rules/expression.h"

#include <dwarf.h>

enum {
	EXPRESSION_LENGTH_LIMIT = 64,
	BRANCH_SIZE = 3, /* the bytes of DW_OP_skip and DW_OP_bra, whose end they count from */
};

struct expression {
	struct operation operations[EXPRESSION_LENGTH_LIMIT + 1];
	size_t count;
};

static uint64_t branch_target(const Dwarf_Op *ops, size_t count, const Dwarf_Op *branch)
{
	const uint64_t offset = branch->offset + BRANCH_SIZE + branch->number;
	size_t index = 0;

	while (index < count && ops[index].offset != offset)
		index++;
	return index;
}

/* Reduces the many spellings of an operation to one. */
static struct operation normalise(const Dwarf_Op *ops, size_t count, size_t index)
{
	const Dwarf_Op *op = &ops[index];
	const uint32_t atom = op->atom;

	if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31)
		return (struct operation){ DW_OP_constu, 0, atom - DW_OP_lit0 };
	if (atom >= DW_OP_const1u && atom <= DW_OP_consts)
		return (struct operation){ DW_OP_constu, 0, op->number };
	if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31)
		return (struct operation){ DW_OP_bregx, atom - DW_OP_breg0, op->number };
	if (atom >= DW_OP_reg0 && atom <= DW_OP_reg31)
		return (struct operation){ DW_OP_bregx, atom - DW_OP_reg0, 0 };
	switch (atom) {
	case DW_OP_bregx:
	case DW_OP_regx:
		return (struct operation){ DW_OP_bregx, (uint32_t)MIN(op->number, UINT32_MAX),
					   atom == DW_OP_bregx ? op->number2 : 0 };
	case DW_OP_deref:
		return (struct operation){ DW_OP_deref_size, 0, sizeof(uint64_t) };
	case DW_OP_dup:
	case DW_OP_over:
		return (struct operation){ DW_OP_pick, 0, atom == DW_OP_over };
	case DW_OP_skip:
	case DW_OP_bra:
		return (struct operation){ atom, 0, branch_target(ops, count, op) };
	default:
		return (struct operation){ atom, 0, op->number };
	}
}

/* Recognises a base, an offset and perhaps a load, which is nearly every expression. */
static bool simplify(const struct expression *expression, struct recovery *how)
{
	const struct operation *at = expression->operations, *end = at + expression->count;
	unsigned base = RULE_CFA;
	uint64_t offset = 0;

	if (at < end && at->atom == DW_OP_call_frame_cfa)
		at++;
	if (at < end && at->atom == DW_OP_bregx && at->base < REGISTER_LIMIT) {
		base = at->base;
		offset = at++->number;
	}
	if (at == expression->operations)
		return false;
	if (at < end && at->atom == DW_OP_plus_uconst)
		offset += at++->number;

	const bool loads = at < end && at->atom == DW_OP_deref_size && at->number == sizeof offset;

	if (at + loads != end || (int64_t)offset != (int32_t)offset)
		return false;
	*how = loads ? recover_load(base, (int32_t)offset) : recover_sum(base, (int32_t)offset);
	return true;
}

/* libdw describes a register as a location: an address, unless its last operation says not. */
static struct recovery translate(const Dwarf_Op *ops, size_t count, bool is_location,
				 struct string_set *expressions)
{
	struct expression expression;
	struct recovery how;

	if (!count || count > EXPRESSION_LENGTH_LIMIT)
		return recover_nothing();

	const uint8_t last = ops[count - 1].atom;
	const bool is_register = last == DW_OP_regx || (last >= DW_OP_reg0 && last <= DW_OP_reg31);

	expression.count = count - (last == DW_OP_stack_value);
	for (size_t i = 0; i < expression.count; i++)
		expression.operations[i] = normalise(ops, count, i);
	if (is_location && !is_register && last != DW_OP_stack_value)
		expression.operations[expression.count++] =
			(struct operation){ DW_OP_deref_size, 0, sizeof(uint64_t) };
	if (simplify(&expression, &how))
		return how;
	return (struct recovery){
		.kind = RECOVER_EXPRESSION,
		.offset = (int32_t)string_set_intern_bytes(expressions, expression.operations,
							   expression.count *
								   sizeof(struct operation)),
	};
}

enum column {
	COLUMN_UNDEFINED,
	COLUMN_SAME,
	COLUMN_RECOVERED,
};

static enum column read_column(Dwarf_Frame *frame, unsigned number, struct string_set *expressions,
			       struct recovery *how)
{
	Dwarf_Op room[3], *ops;
	size_t count;

	*how = recover_nothing();
	if (dwarf_frame_register(frame, (int)number, room, &ops, &count) != 0)
		return COLUMN_RECOVERED;
	if (!count)
		return ops ? COLUMN_UNDEFINED : COLUMN_SAME;
	*how = translate(ops, count, true, expressions);
	return COLUMN_RECOVERED;
}

/* libdw calls some untouched callee-saved registers undefined, so that is taken as "same". */
static void read_saved(Dwarf_Frame *frame, const struct arch *arch, struct string_set *expressions,
		       struct rule *rule)
{
	uint64_t wanted = arch->callee_saved | REGISTER_BIT(arch->sp);
	struct recovery how;

	if (rule->flags & RULE_SIGNAL)
		wanted = REGISTER_BIT(arch->pc) - 1;
	else if (read_column(frame, arch->exception_register, expressions, &how) ==
		 COLUMN_RECOVERED)
		rule->flags |= RULE_THROWS;
	for (; wanted; wanted &= wanted - 1) {
		const unsigned number = (unsigned)__builtin_ctzll(wanted);

		if (read_column(frame, number, expressions, &how) != COLUMN_RECOVERED)
			continue;
		if (number != arch->sp || how.kind != RECOVER_SUM || how.base != RULE_CFA ||
		    how.offset)
			rule_save(rule, number, how);
	}
}

/*
 * OCaml 5 calls its switches of stack signal frames, since gdb lets no other frame lead to a lower
 * address. They were called like any function, and have the return address just below the CFA.
 */
static bool poses_as_signal_frame(const struct arch *arch, const struct rule *rule)
{
	return (rule->flags & RULE_SIGNAL) && rule->pc.kind == RECOVER_LOAD &&
	       rule->pc.base == RULE_CFA && rule->pc.offset == -arch->word_size &&
	       !rule_find_saved(rule, arch->exception_register);
}

bool cfi_find_row(Dwarf_CFI *table, const struct arch *arch, uint64_t address,
		  struct string_set *expressions, struct cfi_row *row)
{
	AUTO_FREE Dwarf_Frame *frame = NULL;
	struct rule *rule = &row->rule;
	Dwarf_Addr start, end;
	Dwarf_Op *ops;
	size_t count;
	bool is_signal;

	if (!table || dwarf_cfi_addrframe(table, address, &frame) != 0)
		return false;

	const int column = dwarf_frame_info(frame, &start, &end, &is_signal);
	const uint64_t link = arch_column_register(arch, (unsigned)column);

	if (link >= REGISTER_LIMIT)
		return false;
	*row = (struct cfi_row){ .rule.flags = is_signal ? RULE_SIGNAL : 0,
				 .start = start,
				 .end = end };
	switch (read_column(frame, (unsigned)column, expressions, &rule->pc)) {
	case COLUMN_UNDEFINED:
		rule->flags = RULE_ROOT;
		return true;
	case COLUMN_SAME:
		rule->pc = recover_sum((unsigned)link, 0);
		if (link == arch->pc)
			return false;
		break;
	case COLUMN_RECOVERED:
		break;
	}
	if (dwarf_frame_cfa(frame, &ops, &count) != 0)
		return false;
	rule->cfa = translate(ops, count, false, expressions);
	read_saved(frame, arch, expressions, rule);
	if (poses_as_signal_frame(arch, rule))
		rule->flags = rule->cfa.kind == RECOVER_SUM && rule->cfa.base == arch->sp
				      ? 0
				      : RULE_LEAVES_STACK;
	return rule->cfa.kind != RECOVER_NOTHING && rule->pc.kind != RECOVER_NOTHING;
}
