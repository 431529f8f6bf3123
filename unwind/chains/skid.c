#include "unwind/chains/skid.h"

enum {
	SKID_CALL_LIMIT = 8, /* calls that may have been made between the event and the interrupt */
	CONVINCING_EDGES = 2,
	STRAIGHT_RUN_LIMIT = 64,
};

static void cut_to_leaf(struct walk *walk, frame_id leaf)
{
	walk->frames.count = 0;
	vector_push(&walk->frames, (struct walk_frame){ .frame = leaf });
	walk->end = STACK_SKIDDED;
}

/* The fewest instructions that must run from a pc before its frame can move or be left. */
static uint32_t count_straight_run(const struct skid *skid, uint64_t pc)
{
	const struct region *region = space_find(skid->subject->space, pc);
	string_id first_rule = 0;
	uint32_t count = 0;

	for (struct instruction instruction = { 0 };
	     count < STRAIGHT_RUN_LIMIT && instruction.flow == FLOW_NEXT;
	     pc += instruction.length, count++) {
		const struct rule_entry *entry =
			walker_look_up(skid->walker, skid->subject, pc, false, false);

		if (!entry || (count && entry->rule != first_rule))
			break;
		first_rule = entry->rule;
		if (!edges_decode(skid->edges, skid->subject->arch, region->image,
				  region_offset(region, pc), &instruction))
			break;
	}
	return count;
}

/* For an event whose call is not in the stack at the interrupt. */
static void cut_ended_call(const struct skid *skid, uint64_t pc, struct walk *walk)
{
	const frame_id leaf = walker_leaf_frame(skid->walker, skid->subject, pc);

	reentry_note_ended(skid->reentry, edges_function(skid->edges, leaf),
			   count_straight_run(skid, pc));
	cut_to_leaf(walk, leaf);
}

/* The index of the function's first frame among a few from `first` on, or SIZE_MAX. */
static size_t find_function(const struct edges *edges, const struct walk *walk, size_t first,
			    struct function_start function)
{
	for (size_t i = first; i < MIN(walk->frames.count, first + SKID_CALL_LIMIT); i++)
		if (same_function(function, edges_function(edges, walk->frames.items[i].frame)))
			return i;
	return SIZE_MAX;
}

/* For a walk that starts at the event. `later` is the frame of its function at the interrupt. */
static void cut_if_reentered(const struct skid *skid, frame_id later, struct walk *walk)
{
	const frame_id leaf = walk->frames.items[0].frame;
	const struct skid_span span = {
		.event = leaf,
		.interrupt = later,
		.is_recursive = find_function(skid->edges, walk, 1,
					      edges_function(skid->edges, leaf)) != SIZE_MAX,
	};

	if (reentry_is_possible(skid->reentry, skid->edges, skid->subject->arch, span))
		cut_to_leaf(walk, leaf);
}

void skid_rewind(const struct skid *skid, uint64_t precise_pc, struct walk *walk)
{
	const frame_id leaf = walker_leaf_frame(skid->walker, skid->subject, precise_pc);
	const struct function_start function = edges_function(skid->edges, leaf);
	struct walk_frame *frames = walk->frames.items;

	if (!function.address)
		return;

	const size_t index = find_function(skid->edges, walk, 0, function);

	if (index == SIZE_MAX) {
		cut_ended_call(skid, precise_pc, walk);
		return;
	}

	const frame_id later = frames[index].frame;

	walk->frames.count -= index;
	memmove(frames, frames + index, walk->frames.count * sizeof *frames);
	frames[0].frame = leaf;
	cut_if_reentered(skid, later, walk);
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

static enum edge_verdict walk_from(const struct skid *skid, const struct user_state *user,
				   uint64_t pc, struct walk *walk)
{
	walk_begin(walk, user, FRAME_BY_REGISTERS);
	walk->last.registers.value[skid->subject->arch->pc] = pc;
	walk_continue(skid->walker, skid->subject, user_stack_view(user), walk);
	return judge_walk(skid->walker, skid->edges, skid->subject->arch, walk);
}

static bool share_function(const struct skid *skid, uint64_t pc, uint64_t other_pc)
{
	return same_function(
		edges_function(skid->edges, walker_leaf_frame(skid->walker, skid->subject, pc)),
		edges_function(skid->edges,
			       walker_leaf_frame(skid->walker, skid->subject, other_pc)));
}

/* If two pcs are walked alike, it does not matter to which of them the other registers belong. */
static bool walk_alike(const struct skid *skid, uint64_t pc, uint64_t other_pc)
{
	const struct rule_entry *entry =
		walker_look_up(skid->walker, skid->subject, pc, false, false);
	const string_id rule = entry ? entry->rule : 0;

	entry = walker_look_up(skid->walker, skid->subject, other_pc, false, false);
	return entry && entry->rule == rule && share_function(skid, pc, other_pc);
}

void skid_walk_dump(const struct skid *skid, const struct sample *sample, struct walk *walk)
{
	const struct user_state *user = sample->user;
	const uint64_t pc = sample->precise_pc;
	const uint64_t own_pc = user->registers.value[skid->subject->arch->pc];
	/* perf asks for no user chain beside its dumps, so this is often unknown. */
	const uint64_t interrupt_pc = sample->interrupt_pc;
	const enum edge_verdict verdict = walk_from(skid, user, own_pc, walk);

	if (own_pc != pc) { /* all the registers are the interrupt's */
		skid_rewind(skid, pc, walk);
		return;
	}

	const bool is_known = interrupt_pc != 0;
	const bool has_moved =
		is_known && interrupt_pc != pc && !walk_alike(skid, pc, interrupt_pc);

	/* A walk that read the wrong word passes an indirect call, which can lead anywhere. */
	if (verdict == EDGE_PROVEN || (verdict == EDGE_OPEN && is_known && !has_moved)) {
		const uint64_t later =
			is_known && share_function(skid, pc, interrupt_pc) ? interrupt_pc : pc;

		if (walk->frames.count)
			cut_if_reentered(
				skid, walker_leaf_frame(skid->walker, skid->subject, later), walk);
	} else if (has_moved && walk_from(skid, user, interrupt_pc, walk) == EDGE_PROVEN) {
		skid_rewind(skid, pc, walk);
	} else if (verdict == EDGE_REFUTED) {
		cut_ended_call(skid, pc, walk);
	} else {
		cut_to_leaf(walk, walker_leaf_frame(skid->walker, skid->subject, pc));
	}
}
