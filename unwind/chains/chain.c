#include "unwind/chains/chain.h"

/* Adds the frame of a return address and gives its entry, or NULL. */
static const struct rule_entry *add_return(struct walker *walker,
					   const struct walk_subject *subject, uint64_t address,
					   struct walk *walk)
{
	struct rule_entry *entry = walker_look_up(walker, subject, address, true, true);

	if (!entry || walk->frames.count >= WALK_DEPTH_LIMIT)
		return NULL;

	const frame_id frame = rule_cache_intern_frame(&walker->cache, entry, FRAME_BY_KERNEL);

	vector_push(&walk->frames, (struct walk_frame){ .frame = frame });
	if (entry->shape == SHAPE_ROOT)
		walk->end = STACK_ROOT;
	return entry;
}

/* Whether a rule says if the frame keeps a record. `entry` is NULL where nothing is mapped. */
static bool can_be_checked(const struct arch *arch, const struct rule_entry *entry)
{
	return entry && entry->shape < SHAPE_ROOT && !(entry->flags & ENTRY_IS_JIT) &&
	       arch->frame_records != RECORDS_NONE;
}

/*
 * Whether the frame's rule shows that fp does not point at a record of its own. The kernel has
 * then passed over its caller, or taken some other value for a record.
 */
static bool breaks_chain(const struct walker *walker, const struct arch *arch,
			 const struct rule_entry *entry)
{
	struct rule rule;

	if (entry->flags & ENTRY_HAS_FRAME_RECORD)
		return false;
	/* Reading the instructions may count from sp, though fp is set up. */
	if (entry->fp_at)
		return !(entry->flags & ENTRY_NEEDS_CHECK);
	rule_cache_rule(&walker->cache, entry->rule, &rule);
	return (rule.flags & RULE_SIGNAL) || !rule_find_saved(&rule, arch->fp);
}

/*
 * A leaf with no frame leaves fp alone, so the chain goes on from its caller's record and lacks
 * only that caller. If the next frame keeps a record too, fp held no stray value.
 */
static bool passes_over_caller(struct walker *walker, const struct walk_subject *subject,
			       const struct rule_entry *leaf, uint64_t next)
{
	if (leaf->fp_at || (leaf->flags & ENTRY_IS_TRAMPOLINE))
		return false;

	const struct rule_entry *entry = walker_look_up(walker, subject, next, true, true);

	return entry && (entry->flags & ENTRY_HAS_FRAME_RECORD);
}

static enum edge_verdict judge_last_edge(struct edges *edges, const struct arch *arch,
					 const struct walk *walk)
{
	const struct walk_frame *caller = &vector_last(&walk->frames);

	return edges_judge(edges, arch, caller->frame, caller[-1].frame);
}

/*
 * Whether the chain may have skipped a caller at its last edge, whose inner frame cannot be
 * checked. A JIT compiler whose code can be followed at all keeps a record in each frame that
 * calls, and the frames of a missing file have no names to mislead with.
 */
static bool may_hide_caller(const struct catalog *catalog, const struct walk *walk,
			    const struct rule_entry *entry)
{
	const struct walk_frame *caller = &vector_last(&walk->frames);
	const struct frame inner = *catalog_frame(catalog, caller[-1].frame);

	if (inner.image != catalog_frame(catalog, caller->frame)->image)
		return true;
	if (entry->flags & ENTRY_IS_JIT)
		return !(inner.flags & FRAME_IS_RETURN);
	return entry->shape != SHAPE_NO_IMAGE;
}

/* Adds the caller that the chain gives after a switch of stacks, and any that it passes over. */
static const struct rule_entry *cross_switch(struct walker *walker, struct edges *edges,
					     const struct walk_subject *subject, uint8_t rule_flags,
					     uint64_t address, struct walk *walk)
{
	const frame_id callee = vector_last(&walk->frames).frame;
	const struct rule_entry *entry = add_return(walker, subject, address, walk);

	if (!entry)
		return NULL;

	const struct walk_frame caller = vector_last(&walk->frames);

	if (rule_flags & RULE_HAS_FRAME_RECORD)
		return edges_judge(edges, subject->arch, caller.frame, callee) == EDGE_PROVEN
			       ? entry
			       : NULL;

	const frame_id between = edges_find_between(edges, subject->arch, caller.frame, callee);

	if (!between || walk->frames.count >= WALK_DEPTH_LIMIT)
		return NULL;
	vector_last(&walk->frames) = (struct walk_frame){ .frame = between };
	vector_push(&walk->frames, caller);
	return entry;
}

/*
 * Adds the chain from `index` on, to a walk whose outermost frame has the entry of a switch. Go
 * moves stacks, so fp may point into an old copy: if any call is refuted, nothing is added.
 */
static void follow_other_stack(struct walker *walker, struct edges *edges,
			       const struct walk_subject *subject, const struct rule_entry *entry,
			       struct chain chain, uint32_t index, struct walk *walk)
{
	const size_t known = walk->frames.count;
	struct rule rule;

	walk->end = STACK_SWITCHED;
	for (; entry && index < chain.count; index++) {
		if (entry->shape == SHAPE_SWITCH) {
			rule_cache_rule(&walker->cache, entry->rule, &rule);
			if (!(rule.flags & RULE_LEAVES_STACK))
				break;
			entry = cross_switch(walker, edges, subject, rule.flags,
					     chain.addresses[index], walk);
		} else if (entry->flags & ENTRY_HAS_FRAME_RECORD) {
			entry = add_return(walker, subject, chain.addresses[index], walk);
			if (entry && !(entry->flags & ENTRY_IS_TRAMPOLINE) &&
			    judge_last_edge(edges, subject->arch, walk) == EDGE_REFUTED)
				entry = NULL;
		} else {
			break;
		}
	}
	if (!entry) {
		walk->frames.count = known;
		walk->end = STACK_SWITCHED;
	}
}

void chain_walk(struct walker *walker, struct edges *edges, const struct walk_subject *subject,
		struct chain chain, bool allows_gap, struct walk *walk)
{
	const frame_id leaf = walker_leaf_frame(walker, subject, chain.addresses[0]);

	walk->frames.count = 0;
	walk->has_guess = false;
	walk->end = STACK_CHAIN_ENDED;
	vector_push(&walk->frames, (struct walk_frame){ .frame = leaf });

	const struct rule_entry *entry =
		walker_look_up(walker, subject, chain.addresses[0], false, false);
	bool has_gap = false, has_unchecked_edge = false;

	for (uint32_t i = 1; i < chain.count && walk->end != STACK_ROOT; i++) {
		if (entry && entry->shape == SHAPE_SWITCH) {
			follow_other_stack(walker, edges, subject, entry, chain, i, walk);
			break;
		}

		const bool is_checked = can_be_checked(subject->arch, entry);

		if (is_checked && breaks_chain(walker, subject->arch, entry)) {
			if (i > 1 || !allows_gap ||
			    !passes_over_caller(walker, subject, entry, chain.addresses[i]))
				break;
			has_gap = true;
		}
		if (!(entry = add_return(walker, subject, chain.addresses[i], walk)))
			break;
		if (is_checked) {
			if (has_gap && i == 1)
				walk_insert_gap(walker, walk);
			continue;
		}

		const enum edge_verdict verdict = judge_last_edge(edges, subject->arch, walk);

		if (verdict == EDGE_REFUTED) {
			walk->frames.count--;
			walk->end = STACK_CHAIN_ENDED;
			break;
		}
		if (verdict == EDGE_OPEN && may_hide_caller(walker->cache.catalog, walk, entry))
			walk_insert_gap(walker, walk);
		has_unchecked_edge = true;
	}
	if (has_unchecked_edge)
		walk->end = STACK_UNCHECKED;
	else if (has_gap)
		walk->end = STACK_CHAIN_ENDED;
}

/*
 * Follows the records in the dump as the kernel did, to find which address of the chain came from
 * the record at `wanted`. Comparing addresses alone would lose count in a recursion. 0 for none.
 */
static uint32_t index_of_record(const struct walk_subject *subject, const struct user_state *user,
				struct chain chain, uint64_t wanted)
{
	const struct arch *arch = subject->arch;
	const struct stack_view stack = user_stack_view(user);
	const unsigned word = arch->word_size;
	const uint64_t address_mask = space_address_mask(subject->space, arch);
	uint64_t record = user->registers.value[arch->fp];

	for (uint32_t index = 1; index < chain.count; index++) {
		if (record == wanted)
			return index;
		if (!stack_view_holds(&stack, record, 2 * word) ||
		    (stack_view_word(&stack, record + word, word) ^ chain.addresses[index]) &
			    address_mask)
			break;
		record = stack_view_word(&stack, record, word);
	}
	return 0;
}

void chain_extend(struct walker *walker, struct edges *edges, const struct walk_subject *subject,
		  const struct user_state *user, struct chain chain, struct walk *walk)
{
	const struct arch *arch = subject->arch;
	const struct registers *last = &walk->last.registers;

	if (chain.count < 2 || !registers_has(last, arch->fp) ||
	    !registers_has(&user->registers, arch->fp))
		return;

	const struct rule_entry *entry =
		walker_look_up(walker, subject, last->value[arch->pc], walk->last.is_return, false);
	uint32_t index = index_of_record(subject, user, chain, last->value[arch->fp]);

	while (index && index < chain.count && entry && (entry->flags & ENTRY_HAS_FRAME_RECORD))
		entry = add_return(walker, subject, chain.addresses[index++], walk);
	if (index && entry && entry->shape == SHAPE_SWITCH)
		follow_other_stack(walker, edges, subject, entry, chain, index, walk);
	walk_admit_doubt(walk);
}
