#include "unwind/chains/skid.h"

enum {
	SKID_CALL_LIMIT = 8, /* calls that may have been made between the event and the interrupt */
	CONVINCING_EDGES = 2,
};

static void cut_to_leaf(struct walk *walk, frame_id leaf)
{
	walk->frames.count = 0;
	vector_push(&walk->frames, (struct walk_frame){ .frame = leaf });
	walk->end = STACK_SKIDDED;
}

void skid_rewind(struct walker *walker, struct edges *edges, const struct walk_subject *subject,
		 uint64_t precise_pc, struct walk *walk)
{
	const frame_id leaf = walker_leaf_frame(walker, subject, precise_pc);
	const struct function_start function = edges_function(edges, leaf);
	struct walk_frame *frames = walk->frames.items;

	if (!function.address)
		return;
	for (size_t i = 0; i < MIN(walk->frames.count, SKID_CALL_LIMIT); i++) {
		if (!same_function(function, edges_function(edges, frames[i].frame)))
			continue;
		walk->frames.count -= i;
		memmove(frames, frames + i, walk->frames.count * sizeof *frames);
		frames[0].frame = leaf;
		return;
	}
	cut_to_leaf(walk, leaf);
}

/* Signal handlers and the roots of threads return to code that called nothing. */
static bool is_never_a_caller(const struct walker *walker, const struct walk_frame *frame)
{
	struct rule rule = { 0 };

	if (frame->rule)
		rule_cache_rule(&walker->cache, frame->rule, &rule);
	return rule.flags & (RULE_SIGNAL | RULE_ROOT | RULE_CLONES);
}

/* The verdict on the innermost edge, unless the walk as a whole is refuted. */
static enum edge_verdict judge_walk(struct walker *walker, struct edges *edges,
				    const struct arch *arch, const struct walk *walk)
{
	const struct walk_frame *frames = walk->frames.items;
	enum edge_verdict first = EDGE_PROVEN;
	size_t proven = 0;

	for (size_t i = 1; i < walk->frames.count; i++) {
		const enum edge_verdict verdict =
			edges_judge(edges, arch, frames[i].frame, frames[i - 1].frame);

		if (verdict == EDGE_REFUTED && !is_never_a_caller(walker, &frames[i]))
			return EDGE_REFUTED;
		if (i == 1)
			first = MIN(verdict, EDGE_OPEN);
		proven += verdict == EDGE_PROVEN;
	}
	/* A walk that reads the wrong words ends at a null one, or at one that is no code. */
	if (proven < CONVINCING_EDGES &&
	    (walk->end == STACK_ROOT ? !is_never_a_caller(walker, &vector_last(&walk->frames))
				     : walk->end == STACK_BAD_ADDRESS))
		return EDGE_REFUTED;
	return first;
}

static enum edge_verdict walk_from(struct walker *walker, struct edges *edges,
				   const struct walk_subject *subject,
				   const struct user_state *user, uint64_t pc, struct walk *walk)
{
	walk_begin(walk, user, FRAME_BY_REGISTERS);
	walk->last.registers.value[subject->arch->pc] = pc;
	walk_continue(walker, subject, user_stack_view(user), walk);
	return judge_walk(walker, edges, subject->arch, walk);
}

/* Then it does not matter to which of the two the other registers belong. */
static bool walk_alike(struct walker *walker, const struct edges *edges,
		       const struct walk_subject *subject, uint64_t pc, uint64_t other_pc)
{
	const struct rule_entry *entry = walker_look_up(walker, subject, pc, false, false);
	const string_id rule = entry ? entry->rule : 0;

	entry = walker_look_up(walker, subject, other_pc, false, false);
	return entry && entry->rule == rule &&
	       same_function(edges_function(edges, walker_leaf_frame(walker, subject, pc)),
			     edges_function(edges, walker_leaf_frame(walker, subject, other_pc)));
}

void skid_walk_dump(struct walker *walker, struct edges *edges, const struct walk_subject *subject,
		    const struct sample *sample, struct walk *walk)
{
	const struct user_state *user = sample->user;
	const uint64_t pc = sample->precise_pc, own_pc = user->registers.value[subject->arch->pc];
	/* perf asks for no user chain beside its dumps, so this is often unknown. */
	const uint64_t interrupt_pc = sample->interrupt_pc;
	const enum edge_verdict verdict = walk_from(walker, edges, subject, user, own_pc, walk);

	if (own_pc != pc) { /* all the registers are the interrupt's */
		skid_rewind(walker, edges, subject, pc, walk);
		return;
	}

	const bool is_known = interrupt_pc != 0;
	const bool has_moved = is_known && interrupt_pc != pc &&
			       !walk_alike(walker, edges, subject, pc, interrupt_pc);

	/* An indirect call could have led anywhere, so a walk that read the wrong word passes it.
	 */
	if (verdict == EDGE_PROVEN || (verdict == EDGE_OPEN && is_known && !has_moved))
		return;
	if (has_moved && walk_from(walker, edges, subject, user, interrupt_pc, walk) == EDGE_PROVEN)
		skid_rewind(walker, edges, subject, pc, walk);
	else
		cut_to_leaf(walk, walker_leaf_frame(walker, subject, pc));
}
