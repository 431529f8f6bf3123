#include "unwind/chains/call_chain.h"

static void begin(struct walker *walker, const struct walk_subject *subject, uint64_t pc,
		  enum stack_end end, struct walk *walk)
{
	walk->frames.count = 0;
	walk->has_guess = false;
	walk->end = end;
	vector_push(&walk->frames,
		    (struct walk_frame){ .frame = walker_leaf_frame(walker, subject, pc) });
}

/* Where the code cannot be read, one byte further still names the call. */
static struct rule_entry *entry_after_call(struct walker *walker, const struct edges *edges,
					   const struct walk_subject *subject, uint64_t call)
{
	const struct region *region = space_find(subject->space, call);
	struct instruction instruction;

	if (!region)
		return NULL;
	if (!edges_decode(edges, subject->arch, region->image, region_offset(region, call),
			  &instruction))
		instruction.length = 1;
	return walker_look_up(walker, subject, call + instruction.length, true, false);
}

void call_chain_walk_branches(struct walker *walker, struct edges *edges,
			      const struct walk_subject *subject, struct chain chain,
			      struct walk *walk)
{
	begin(walker, subject, chain.addresses[0], STACK_BRANCHES_ENDED, walk);
	for (uint32_t i = 1; i < chain.count; i++) {
		struct rule_entry *entry =
			entry_after_call(walker, edges, subject, chain.addresses[i]);

		if (!entry)
			return;

		const frame_id frame =
			rule_cache_intern_frame(&walker->cache, entry, FRAME_BY_KERNEL);

		if (edges_judge(edges, subject->arch, frame, vector_last(&walk->frames).frame) ==
		    EDGE_REFUTED)
			return;
		vector_push(&walk->frames, (struct walk_frame){ .frame = frame });
		if (entry->shape == SHAPE_NO_IMAGE || (entry->flags & ENTRY_IS_JIT))
			walk->end = STACK_UNCHECKED;
		if (entry->shape != SHAPE_ROOT)
			continue;
		if (walk->end != STACK_UNCHECKED)
			walk->end = STACK_ROOT;
		return;
	}
}

void call_chain_walk_given(struct walker *walker, const struct walk_subject *subject,
			   struct chain chain, struct walk *walk)
{
	begin(walker, subject, chain.addresses[0], STACK_UNJUDGED, walk);
	for (uint32_t i = 1; i < chain.count; i++) {
		const uint64_t address = chain.addresses[i] & ~(uint64_t)subject->arch->has_thumb;
		const frame_id frame = walker_leaf_frame(walker, subject, address);

		if (!space_find(subject->space, address)) {
			walk->end = STACK_CHAIN_ENDED;
			return;
		}
		vector_push(&walk->frames, (struct walk_frame){ .frame = frame });
	}
}
