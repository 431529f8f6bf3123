/*
 * Code with no data in it can be read in order. A function
 * starts where a call leads, and where the code before has ended with no branch past it.
 */
#include "arch/symbolic/starts.h"

enum {
	PROLOGUE_REACH = 16 * 4,
};

/* What has been seen of the function that is being read. */
struct extent {
	uint64_t branch_reach; /* of conditional branches, which never leave it */
	uint64_t jump_reach;   /* of the others, which may be tail calls */
	bool has_frame;
	bool has_labels;     /* that only a table leads to */
	bool has_ended;	     /* nothing runs on into the next instruction */
	bool may_have_ended; /* the last instruction was a call */
};

static bool lowers_sp(const struct isa *isa, const struct op *op)
{
	return op->rn == isa->arch->sp &&
	       (op->writeback < 0 ||
		(op->kind == OP_ADD && op->rd == isa->arch->sp && op->value < 0));
}

static bool begins_with_prologue(const struct isa *isa, const struct code *text, uint64_t start)
{
	struct op op;

	for (uint64_t at = start; at < start + PROLOGUE_REACH; at += op.length) {
		if (!op_decode(isa, text, at, &op) ||
		    (op.kind >= OP_CALL && op.condition == CONDITION_ALWAYS) ||
		    (op_moves_sp(&op, isa->arch) && !lowers_sp(isa, &op)))
			break;
		if (lowers_sp(isa, &op))
			return true;
	}
	return false;
}

static bool is_past(const struct isa *isa, const struct extent *extent, const struct code *text,
		    uint64_t address)
{
	if (address <= extent->branch_reach || !(extent->has_ended || extent->may_have_ended))
		return false;
	return (extent->has_ended && !extent->has_labels && address > extent->jump_reach) ||
	       (extent->has_frame && begins_with_prologue(isa, text, address));
}

/* `limit` is where the next function that is called starts. */
static void extend(const struct isa *isa, struct extent *extent, const struct op *op,
		   uint64_t limit)
{
	const bool is_conditional = op->condition != CONDITION_ALWAYS;

	if (op->kind == OP_BRANCH && op->target < limit) {
		uint64_t *reach = is_conditional ? &extent->branch_reach : &extent->jump_reach;

		*reach = MAX(*reach, op->target);
	}
	extent->has_frame |= lowers_sp(isa, op);
	extent->has_labels |=
		op->kind == OP_LABEL_JUMP || (op->kind == OP_JUMP && op->rn != isa->arch->link);
	extent->may_have_ended = op->kind == OP_CALL;
	extent->has_ended = op->kind > OP_CALL && !is_conditional;
}

static void list_called(const struct isa *isa, const struct code *text, address_list *called)
{
	struct op op;

	for (uint64_t at = text->address; code_contains(text, at); at += op.length)
		if (op_decode(isa, text, at, &op) && op.kind == OP_CALL && op.rn == NO_REGISTER &&
		    code_contains(text, op.target))
			vector_push(called, op.target);
	vector_push(called, UINT64_MAX);
	sorted_sort(called);
}

static bool is_filler(const struct isa *isa, const struct code *text, uint64_t at,
		      const struct op *op)
{
	/* On MIPS, a no-op in a delay slot decodes as the branch. */
	if (op->kind >= OP_CALL && op->kind != OP_TRAP)
		return false;
	return !code_u32(text, at) || isa->arch->is_padding(code_cursor(text, at), op->length);
}

void starts_guess(const struct isa *isa, const struct program *program, address_list *starts)
{
	const struct code *text = &program->text;
	CLEANUP(vector_fini) address_list called = { 0 };
	struct extent extent = { .has_ended = true };
	size_t next = 0;
	struct op op;

	list_called(isa, text, &called);
	for (uint64_t at = text->address; code_contains(text, at); at += op.length) {
		const bool is_known = op_decode(isa, text, at, &op);
		const bool is_called = called.items[next] <= at;

		while (next + 1 < called.count && called.items[next] <= at)
			next++;
		if (!is_called && is_filler(isa, text, at, &op))
			continue;
		if (is_called || is_past(isa, &extent, text, at)) {
			vector_push(starts, at);
			extent = (struct extent){ 0 };
		}
		if (is_known)
			extend(isa, &extent, &op, called.items[next]);
	}
}
