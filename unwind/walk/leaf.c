#include "unwind/walk/leaf.h"

#include "unwind/walk/live.h"

enum {
	FRAME_SIZE_LIMIT = 16 * 1024,
	INSTRUCTION_BUDGET = 50000,
	HOP_LIMIT = 3,	    /* stubs and wrappers between a call and its function */
	WRAPPER_LENGTH = 8, /* instructions */
};

struct leaf_search {
	struct walker *walker;
	const struct walk_subject *subject;
	uint64_t leaf;	  /* where it starts */
	unsigned *budget; /* instructions that may still be read */
};

/* Code that is read one instruction at a time. */
struct reader {
	const struct arch *arch;
	unsigned *budget;
	struct site site;
	uint64_t bias; /* from the file's addresses to the process's */
	uint64_t next;
	struct instruction instruction;
};

static bool reader_open(struct reader *reader, const struct leaf_search *search, uint64_t address)
{
	const struct region *region = space_find(search->subject->space, address);

	*reader = (struct reader){ .arch = search->subject->arch, .budget = search->budget };
	if (!region ||
	    !objects_find_site(search->walker->cache.objects,
			       &(struct code_point){ .arch = reader->arch,
						     .image = region->image,
						     .offset = region_offset(region, address) },
			       &reader->site))
		return false;
	reader->bias = address - reader->site.address;
	reader->next = reader->site.address;
	return true;
}

static bool reader_open_function(struct reader *reader, const struct leaf_search *search,
				 uint64_t start)
{
	const struct site *site = &reader->site;

	return reader_open(reader, search, start) && site->function_end &&
	       site->function_start == site->address && site->thumb != THUMB_UNKNOWN;
}

static bool is_thumb(const struct reader *reader)
{
	return reader->site.thumb == THUMB_YES;
}

/* False at the end of the function. What is no instruction, as in a literal pool, is a trap. */
static bool reader_next(struct reader *reader)
{
	if (reader->next >= reader->site.function_end || !*reader->budget)
		return false;
	--*reader->budget;
	if (!reader->arch->decode(&reader->site.code, reader->next, is_thumb(reader),
				  &reader->instruction))
		reader->instruction = (struct instruction){ .length = is_thumb(reader) ? 2 : 4,
							    .flow = FLOW_TRAP };
	reader->next += reader->instruction.length;
	return true;
}

static bool is_tail_call(const struct reader *reader)
{
	const struct instruction *jump = &reader->instruction;

	return jump->flow == FLOW_JUMP && jump->has_target &&
	       (jump->target < reader->site.function_start ||
		jump->target >= reader->site.function_end);
}

/* Where a PLT entry or a wrapper that only jumps goes on to, or 0. */
static uint64_t next_hop(const struct leaf_search *search, uint64_t address)
{
	const struct arch *arch = search->subject->arch;
	const uint32_t tid = search->subject->tid;
	struct reader reader;
	uint8_t bytes[sizeof(uint64_t)];
	uint64_t slot;

	if (!reader_open(&reader, search, address))
		return 0;
	if (arch->stub_slot(&reader.site.code, reader.site.address, &slot)) {
		struct cursor word = cursor_over(
			bytes,
			tid ? live_read(tid, slot + reader.bias, bytes, arch->word_size) : 0);

		return cursor_word(&word, arch->word_size) &
		       space_address_mask(search->subject->space, arch);
	}
	for (unsigned left = WRAPPER_LENGTH; left && reader_next(&reader); left--)
		if (reader.instruction.flow != FLOW_NEXT)
			break;
	return is_tail_call(&reader) && !reader.instruction.conditional
		       ? reader.instruction.target + reader.bias
		       : 0;
}

static uint64_t final_target(const struct leaf_search *search, uint64_t address)
{
	uint64_t next;

	for (unsigned left = HOP_LIMIT; left && (next = next_hop(search, address)); left--)
		address = next;
	return address;
}

/* The function that the call before a return address entered, or 0. */
static uint64_t callee_of(const struct leaf_search *search, uint64_t word)
{
	const struct arch *arch = search->subject->arch;
	struct reader reader;
	uint64_t target;

	if (!reader_open(&reader, search,
			 word & space_address_mask(search->subject->space, arch)) ||
	    !arch_call_target(arch, &reader.site.code, reader.site.address, word & arch->has_thumb,
			      &target))
		return 0;
	return final_target(search, target + reader.bias);
}

static uint64_t return_address(const struct reader *reader)
{
	return (reader->next + reader->bias) | is_thumb(reader);
}

enum fit {
	FITS_NOT,
	FITS,
	FITS_IN_DOUBT,
};

/* Whether the function has its own return address that far above sp, at the call just read. */
static enum fit fit_of_call(const struct leaf_search *search, const struct reader *reader,
			    int64_t distance)
{
	struct rule_cache *cache = &search->walker->cache;
	const struct arch *arch = reader->arch;
	const struct rule_entry *entry = walker_look_up(search->walker, search->subject,
							return_address(reader), true, false);
	int32_t above_sp = 0;
	struct rule rule;

	if (!entry || entry->shape > SHAPE_GENERAL)
		return FITS_IN_DOUBT;
	rule_cache_rule(cache, entry->rule, &rule);

	const bool is_from_cfa = rule.pc.base == RULE_CFA && rule.cfa.kind == RECOVER_SUM;

	if (rule.pc.kind != RECOVER_LOAD || (!is_from_cfa && rule.pc.base != rule.cfa.base) ||
	    (rule.cfa.base != arch->sp &&
	     !rule_cache_find_frame_base(cache, arch, entry, &above_sp)))
		return FITS_IN_DOUBT;
	return distance - rule.pc.offset - above_sp == (is_from_cfa ? rule.cfa.offset : 0)
		       ? FITS
		       : FITS_NOT;
}

static bool calls_leaf(const struct leaf_search *search, const struct reader *reader)
{
	return reader->instruction.flow == FLOW_CALL && reader->instruction.has_target &&
	       final_target(search, reader->instruction.target + reader->bias) == search->leaf;
}

/* Whether the jump just read is through a register, and is made with the frame undone. */
static bool leaves_through_register(const struct leaf_search *search, const struct reader *reader)
{
	const struct instruction *jump = &reader->instruction;
	struct rule rule;

	if (jump->flow != FLOW_JUMP || jump->has_target)
		return false;

	const struct rule_entry *entry =
		walker_look_up(search->walker, search->subject,
			       reader->next - jump->length + reader->bias, false, false);

	if (!entry || entry->shape > SHAPE_GENERAL)
		return true;
	rule_cache_rule(&search->walker->cache, entry->rule, &rule);
	return rule.pc.kind != RECOVER_LOAD;
}

/*
 * A function that is entered by a jump saves the same return address as the one that jumped. So:
 * whether the instruction just read may hand over to another function that calls the leaf.
 */
static bool may_hand_over(const struct leaf_search *search, const struct reader *reader,
			  unsigned hops)
{
	struct reader next;

	if (!is_tail_call(reader))
		return leaves_through_register(search, reader);

	const uint64_t target = final_target(search, reader->instruction.target + reader->bias);

	if (!hops || !reader_open_function(&next, search, target))
		return true;
	while (reader_next(&next))
		if (calls_leaf(search, &next) || may_hand_over(search, &next, hops - 1))
			return true;
	return false;
}

/* Whether the function also calls one that jumps to the leaf, so that either line may be right. */
static bool calls_jump_to_leaf(const struct leaf_search *outer, uint64_t start)
{
	unsigned budget = INSTRUCTION_BUDGET;
	struct leaf_search search = *outer;
	struct reader reader, callee;

	search.budget = &budget;
	if (!reader_open_function(&reader, &search, start))
		return false;
	while (reader_next(&reader)) {
		const struct instruction *call = &reader.instruction;

		if (call->flow != FLOW_CALL || !call->has_target || calls_leaf(&search, &reader) ||
		    !reader_open_function(&callee, &search,
					  final_target(&search, call->target + reader.bias)))
			continue;
		while (reader_next(&callee))
			if (is_tail_call(&callee) &&
			    final_target(&search, callee.instruction.target + callee.bias) ==
				    search.leaf)
				return true;
	}
	return false;
}

static enum fit try_function(const struct leaf_search *search, uint64_t start, int64_t distance,
			     struct leaf_caller *caller)
{
	struct reader reader;
	unsigned calls = 0;

	if (!reader_open_function(&reader, search, start))
		return FITS_NOT;

	/* Every call sees the same frame, so the first rules out most functions. */
	struct reader first = reader;

	while (reader_next(&first) && first.instruction.flow != FLOW_CALL)
		continue;

	const enum fit frame = first.instruction.flow == FLOW_CALL
				       ? fit_of_call(search, &first, distance)
				       : FITS_NOT;

	if (frame == FITS_NOT)
		return FITS_NOT;
	/* The word may be the leaf's own, where its table lags behind its prologue. */
	if (start == search->leaf)
		return FITS_IN_DOUBT;
	while (reader_next(&reader)) {
		if (frame == FITS && may_hand_over(search, &reader, HOP_LIMIT))
			return FITS_IN_DOUBT;
		if (!calls_leaf(search, &reader))
			continue;
		if (fit_of_call(search, &reader, distance) != FITS)
			return FITS_IN_DOUBT;
		*caller = (struct leaf_caller){ .function = start,
						.return_address = return_address(&reader),
						.is_only_call = !calls++ };
	}
	if (calls)
		return FITS;
	/* It may have reached the leaf through a pointer. */
	return frame == FITS ? FITS_IN_DOUBT : FITS_NOT;
}

bool leaf_find_caller(struct walker *walker, const struct walk_subject *subject,
		      const struct stack_view *stack, uint64_t pc, uint64_t sp,
		      struct leaf_caller *caller)
{
	const unsigned word = subject->arch->word_size;
	unsigned budget = INSTRUCTION_BUDGET;
	struct leaf_search search = { .walker = walker, .subject = subject, .budget = &budget };
	struct reader leaf;
	bool found = false;

	if (!subject->arch->stub_slot || !reader_open(&leaf, &search, pc) ||
	    !leaf.site.function_end)
		return false;
	search.leaf = leaf.site.function_start + leaf.bias;
	for (uint64_t at = sp; at - sp < FRAME_SIZE_LIMIT && stack_view_holds(stack, at, word);
	     at += word) {
		const uint64_t function = callee_of(&search, stack_view_word(stack, at, word));
		const enum fit fit =
			function ? try_function(&search, function, (int64_t)(at - sp), caller)
				 : FITS_NOT;

		if (fit == FITS_IN_DOUBT || (fit == FITS && found))
			return false;
		found |= fit == FITS;
	}
	if (found && caller->is_only_call && calls_jump_to_leaf(&search, caller->function))
		caller->is_only_call = false;
	return found && budget;
}
