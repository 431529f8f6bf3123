/*
 * arm64 code has no data in it and one size of instruction, so it can be read in order. A function
 * starts where a call leads, and where the code before has ended with no branch past it.
 */
#include "arch/arm/starts.h"

#include "arch/arm/isa.h"

enum {
	PROLOGUE_REACH = 16 * 4,
};

static const uint32_t NOP = 0xd503201f;

/* What has been seen of the function that is being read. */
struct extent {
	uint64_t branch_reach; /* of conditional branches, which never leave it */
	uint64_t jump_reach;   /* of the others, which may be tail calls */
	bool has_frame;
	bool has_labels;     /* that only a table leads to */
	bool has_ended;	     /* nothing runs on into the next instruction */
	bool may_have_ended; /* the last instruction was a call */
};

static bool lowers_sp(const struct op *op)
{
	return op->rn == ARM64_SP &&
	       (op->writeback < 0 || (op->kind == OP_ADD && op->rd == ARM64_SP && op->value < 0));
}

static bool begins_with_prologue(const struct code *text, uint64_t start)
{
	struct op op;

	for (uint64_t at = start; at < start + PROLOGUE_REACH; at += 4) {
		if (!op_decode(&isa_a64, text, at, &op) ||
		    (op.kind >= OP_CALL && op.condition == CONDITION_ALWAYS) ||
		    (op_moves_sp(&op, &arch_arm64) && !lowers_sp(&op)))
			break;
		if (lowers_sp(&op))
			return true;
	}
	return false;
}

static bool is_past(const struct extent *extent, const struct code *text, uint64_t address)
{
	if (address <= extent->branch_reach || !(extent->has_ended || extent->may_have_ended))
		return false;
	return (extent->has_ended && !extent->has_labels && address > extent->jump_reach) ||
	       (extent->has_frame && begins_with_prologue(text, address));
}

/* `limit` is where the next function that is called starts. */
static void extend(struct extent *extent, const struct op *op, uint64_t limit)
{
	const bool is_conditional = op->condition != CONDITION_ALWAYS;

	if (op->kind == OP_BRANCH && op->target < limit) {
		uint64_t *reach = is_conditional ? &extent->branch_reach : &extent->jump_reach;

		*reach = MAX(*reach, op->target);
	}
	extent->has_frame |= lowers_sp(op);
	extent->has_labels |=
		op->kind == OP_LABEL_JUMP || (op->kind == OP_JUMP && op->rn != ARM64_LR);
	extent->may_have_ended = op->kind == OP_CALL;
	extent->has_ended = op->kind > OP_CALL && !is_conditional;
}

static void list_called(const struct code *text, address_list *called)
{
	struct op op;

	for (uint64_t at = text->address; code_contains(text, at); at += 4)
		if (op_decode(&isa_a64, text, at, &op) && op.kind == OP_CALL &&
		    op.rn == NO_REGISTER && code_contains(text, op.target))
			vector_push(called, op.target);
	vector_push(called, UINT64_MAX);
	sorted_sort(called);
}

void arm64_guess_starts(const struct program *program, address_list *starts)
{
	const struct code *text = &program->text;
	CLEANUP(vector_fini) address_list called = { 0 };
	struct extent extent = { .has_ended = true };
	size_t next = 0;
	struct op op;

	list_called(text, &called);
	for (uint64_t at = text->address; code_contains(text, at); at += 4) {
		const uint32_t word = code_u32(text, at);
		const bool is_called = called.items[next] <= at;

		while (next + 1 < called.count && called.items[next] <= at)
			next++;
		if (!is_called && (!word || word == NOP))
			continue;
		if (is_called || is_past(&extent, text, at)) {
			vector_push(starts, at);
			extent = (struct extent){ 0 };
		}
		if (op_decode(&isa_a64, text, at, &op))
			extend(&extent, &op, called.items[next]);
	}
}
