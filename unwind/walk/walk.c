/*
 * Nearly every step needs only sp, fp and the return address, so those are followed in a tight
 * loop. The other registers are brought up to date, by running the skipped rules in full, only
 * when some step asks for more.
 */
#include "unwind/walk/walk.h"

#include "unwind/rules/throw.h"
#include "unwind/walk/arguments.h"
#include "unwind/walk/leaf.h"

enum {
	STACK_SWITCH_LIMIT = 16,	   /* steps to a lower address, before it is a cycle */
	FRAME_POINTER_REACH = 1024 * 1024, /* a "frame" larger than this is a stray value in fp */
	RECURSION_DEPTH = 256,		   /* so many plain steps in a row are mostly a recursion */
	KNOWN_STEP_COUNT = 32,
};

struct run {
	struct walker *walker;
	const struct walk_subject *subject;
	struct machine machine;
	struct walk *walk;
	unsigned switches;
	bool has_deduced_link;
};

/* A 32-bit ARM kernel reports no mapping for its page of helpers. */
static const struct region *find_region(struct walker *walker, const struct walk_subject *subject,
					uint64_t address)
{
	const struct helper_page *page = &subject->arch->helper_page;
	struct catalog *catalog = walker->cache.catalog;

	if (LIKELY(address < page->start || address >= page->end))
		return space_find(subject->space, address);

	const struct image image = { .kind = IMAGE_FILE,
				     .arch = subject->arch->id,
				     .path = catalog_intern_text(catalog, HELPER_PAGE_PATH) };

	walker->helper_page = (struct region){ .start = page->start,
					       .end = page->end,
					       .image = catalog_intern_image(catalog, &image) };
	return &walker->helper_page;
}

struct rule_entry *walker_look_up(struct walker *walker, const struct walk_subject *subject,
				  uint64_t pc, bool is_return, bool check)
{
	const struct arch *arch = subject->arch;
	const uint64_t address = pc & space_address_mask(subject->space, arch);
	const struct region *region = is_return ? space_find(subject->space, address - 1)
						: find_region(walker, subject, address);

	if (!region)
		return NULL;

	const struct code_point point = {
		.arch = arch,
		.image = region->image,
		.offset = region_offset(region, address),
		.is_return = is_return,
		.is_thumb = is_return && (pc & arch->has_thumb),
		.tid = subject->tid,
	};
	struct rule_entry *entry = rule_cache_get(&walker->cache, &point);

	if (!check || !is_return || (entry->flags & ENTRY_IS_TRAMPOLINE))
		return entry;
	if (entry->call == CALL_UNCHECKED)
		entry->call = (uint8_t)objects_check_call(walker->cache.objects, &point);
	return entry->call == CALL_ABSENT ? NULL : entry;
}

frame_id walker_leaf_frame(struct walker *walker, const struct walk_subject *subject, uint64_t pc)
{
	const struct region *region = find_region(walker, subject, pc);
	struct frame frame = { .offset = pc };

	if (region)
		frame = (struct frame){ .offset = region_offset(region, pc),
					.image = region->image };
	return catalog_intern_frame(walker->cache.catalog, &frame);
}

void walk_begin(struct walk *walk, const struct user_state *user, enum frame_method method)
{
	const struct arch *arch = arch_by_id(user->arch);

	walk->frames.count = 0;
	walk->has_guess = walk->may_skip_caller = walk->was_refused = false;
	walk->lacks_registers =
		!user->pc_is_return && arch && !registers_has(&user->registers, arch->fp);
	walk->last.registers = user->registers;
	walk->last.is_return = user->pc_is_return;
	walk->last.method = method;
	walk->last.index = 0;
	walk->dump = user_stack_view(user);
}

static frame_id gap_frame(struct catalog *catalog)
{
	const string_id name = catalog_intern_text(catalog, "[gap]");
	const struct image image = { .kind = IMAGE_NAMED,
				     .path = catalog_intern_text(catalog, "[unknown]") };

	return catalog_intern_frame(
		catalog, &(struct frame){ .image = catalog_intern_image(catalog, &image),
					  .place = catalog_intern_place(
						  catalog, &(struct place){ .function = name }) });
}

void walk_insert_gap(struct walker *walker, struct walk *walk)
{
	const struct walk_frame outermost = vector_last(&walk->frames);

	vector_last(&walk->frames) =
		(struct walk_frame){ .sp = outermost.sp,
				     .frame = gap_frame(walker->cache.catalog) };
	if (walk->frames.count < WALK_DEPTH_LIMIT)
		vector_push(&walk->frames, outermost);
	else
		walk->end = STACK_TOO_DEEP;
}

static void add_frame(struct run *run, struct rule_entry *entry, uint64_t sp,
		      enum frame_method method)
{
	const frame_id frame = rule_cache_intern_frame(&run->walker->cache, entry, method);

	vector_push(&run->walk->frames, (struct walk_frame){ sp, frame, entry->rule });
}

/* Whether the caller's frame is interned as this step would find it, and checked if need be. */
static inline bool is_ready(const struct rule_entry *entry, const struct rule_entry *caller)
{
	if (LIKELY(!(entry->flags & ENTRY_NEEDS_CHECK)))
		return caller->frame && caller->method == FRAME_BY_TABLE;
	return caller->frame && caller->call == CALL_PRESENT &&
	       caller->method == (entry->flags & ENTRY_FROM_INSTRUCTIONS ? FRAME_BY_INSTRUCTIONS
									 : FRAME_BY_TABLE);
}

/* An earlier step of the same walk. Comparing with it spares the wait for a look-up. */
struct known_step {
	const struct rule_entry *entry;
	uint64_t pc; /* that it found on the stack */
	struct rule_entry *caller;
};

/*
 * Adds frames for as long as their steps are plain, and returns the outermost's entry. `word`
 * is a constant, so that each size gets its own loop.
 */
static inline __attribute__((always_inline)) struct rule_entry *
run_plain_steps(struct run *run, struct rule_entry *entry, const unsigned word)
{
	const struct arch *arch = run->machine.arch;
	const struct registers *registers = &run->walk->last.registers;
	const struct stack_view stack = run->machine.stack;
	struct rule_cache *cache = &run->walker->cache;
	const uint64_t stack_end = stack.address + stack.size, thumb_bit = arch->has_thumb;
	const uint64_t address_mask = space_address_mask(run->subject->space, arch);
	struct walk *walk = run->walk;
	struct walk_frame *out = walk->frames.items + walk->frames.count;
	const struct walk_frame *const out_end =
		walk->frames.items + MIN(walk->frames.capacity, WALK_DEPTH_LIMIT);
	struct region region = { 0 };
	struct known_step known_steps[KNOWN_STEP_COUNT];
	int shallow_steps = RECURSION_DEPTH; /* that are left before those are used */
	uint64_t sp = registers->value[arch->sp];
	/* An unknown fp gives a CFA that fails the checks below. */
	uint64_t fp = registers_has(registers, arch->fp) ? registers->value[arch->fp] : 0;

	if (sp < stack.address || stack_end < stack.address)
		return entry;
	while (entry->shape <= SHAPE_FROM_FP && out < out_end) {
		const uint64_t cfa = (entry->shape == SHAPE_FROM_FP ? fp : sp) +
				     (uint64_t)(int64_t)entry->cfa_offset;
		const uint64_t depth = (uint64_t) - (int64_t)MIN(entry->pc_at, entry->fp_at);

		if (UNLIKELY(cfa > stack_end || cfa < sp || cfa - sp < depth))
			break;

		const uint64_t pc = stack_view_word(&stack, cfa + (uint64_t)entry->pc_at, word);
		const uint64_t address = pc & address_mask;
		/* Reads a word either way, since a branch here would be mispredicted. */
		const uint64_t saved_fp = stack_view_word(
			&stack, cfa + (uint64_t)(entry->fp_at ? entry->fp_at : entry->pc_at), word);
		struct known_step *known =
			&known_steps[(uintptr_t)entry / sizeof *entry % KNOWN_STEP_COUNT];

		fp = entry->fp_at ? saved_fp : fp;
		sp = cfa;
		if (UNLIKELY(--shallow_steps == 0))
			memset(known_steps, 0, sizeof known_steps);
		if (shallow_steps <= 0 && known->entry == entry && known->pc == pc) {
			entry = known->caller;
			*out++ = (struct walk_frame){ sp, entry->frame, entry->rule };
			continue;
		}
		if (UNLIKELY(!region_contains(&region, address - 1))) {
			const struct region *found = space_find(run->subject->space, address - 1);

			if (!found)
				break;
			region = *found;
		}

		const uint32_t tag = region.image << TAG_IMAGE_SHIFT | TAG_RETURN |
				     (pc & thumb_bit ? TAG_THUMB : 0u);
		struct rule_entry *caller =
			rule_cache_find(cache, tag, region_offset(&region, address));

		if (UNLIKELY(!is_ready(entry, caller))) {
			if (entry->flags & ENTRY_NEEDS_CHECK)
				break;
			caller = walker_look_up(run->walker, run->subject, pc, true, false);
			rule_cache_intern_frame(cache, caller, FRAME_BY_TABLE);
			shallow_steps = MAX(shallow_steps, 1); /* the entries may have changed */
		} else if (shallow_steps <= 0) {
			*known = (struct known_step){ .entry = entry, .pc = pc, .caller = caller };
		}
		entry = caller;
		*out++ = (struct walk_frame){ sp, entry->frame, entry->rule };
	}
	walk->frames.count = (size_t)(out - walk->frames.items);
	return entry;
}

static enum frame_method method_of(const struct rule *rule)
{
	if (rule->source == RULE_FROM_TABLE)
		return FRAME_BY_TABLE;
	return rule->source == RULE_FROM_INSTRUCTIONS ? FRAME_BY_INSTRUCTIONS
						      : FRAME_BY_FRAME_POINTER;
}

/* No later walk can do better in JIT code, which will be gone. */
static void note_guess(struct run *run)
{
	const struct catalog *catalog = run->walker->cache.catalog;
	struct walk *walk = run->walk;
	const frame_id frame = walk->frames.items[walk->last.index].frame;

	if (walk->has_guess ||
	    catalog_image(catalog, catalog_frame(catalog, frame)->image)->kind == IMAGE_JIT)
		return;
	walk->has_guess = true;
	walk->guess = walk->last;
}

/* Brings `walk->last` to the outermost frame. False if the rules no longer lead there. */
static bool catch_up(struct run *run)
{
	struct walk *walk = run->walk;

	for (struct walk_point *last = &walk->last; last->index + 1 < walk->frames.count;) {
		struct registers caller;
		struct rule rule;

		rule_cache_rule(&run->walker->cache, walk->frames.items[last->index].rule, &rule);
		if (rule.source != RULE_FROM_TABLE)
			note_guess(run);
		if (rule_execute(&run->machine, &rule, &last->registers, &caller) != EXECUTE_DONE)
			return false;
		last->registers = caller;
		last->is_return = true;
		last->method = method_of(&rule);
		last->index++;
	}
	return true;
}

static enum stack_end why_unreadable(struct run *run, const struct rule *rule)
{
	const struct stack_view *stack = &run->machine.stack;
	const uint64_t sp = run->walk->last.registers.value[run->machine.arch->sp];
	const uint64_t missing = run->walk->missing = run->machine.missing;

	if (rule->source == RULE_FROM_FRAME_POINTER && missing - sp > FRAME_POINTER_REACH)
		return STACK_CHAIN_ENDED;
	if (rule->flags & RULE_LEAVES_STACK)
		return STACK_DUMP_EXHAUSTED;
	/* An sp outside the dump is on the stack that a handler on an alternate one interrupted. */
	return missing >= sp || !stack_view_holds(stack, sp, 0) ? STACK_DUMP_EXHAUSTED
								: STACK_BAD_ADDRESS;
}

static bool makes_progress(struct run *run, const struct rule *rule, uint64_t caller_sp)
{
	const struct walk_point *last = &run->walk->last;
	const unsigned sp = run->machine.arch->sp;

	if (caller_sp > last->registers.value[sp])
		return true;
	if (caller_sp == last->registers.value[sp] && !last->is_return &&
	    !(rule->flags & RULE_SIGNAL))
		return true;
	/* Only a table can say that the caller is on another stack. */
	return (rule->source == RULE_FROM_TABLE || (rule->flags & RULE_SIGNAL)) &&
	       caller_sp != last->registers.value[sp] && run->switches++ < STACK_SWITCH_LIMIT;
}

static bool needs_unknown_register(const struct registers *registers, struct recovery how)
{
	return (how.kind == RECOVER_SUM || how.kind == RECOVER_LOAD) && how.base != RULE_CFA &&
	       !registers_has(registers, how.base);
}

/* Works out from the code the frame register or link register that a rule needs. Adds entries. */
static bool deduce_registers(struct run *run, const struct rule_entry *entry,
			     const struct rule *rule, struct leaf_caller *leaf)
{
	const struct arch *arch = run->machine.arch;
	struct registers *registers = &run->walk->last.registers;
	const uint64_t sp = registers->value[arch->sp];
	int32_t above_sp;

	if (needs_unknown_register(registers, rule->cfa)) {
		if (!rule_cache_find_frame_base(&run->walker->cache, arch, entry, &above_sp))
			return false;
		registers_set(registers, rule->cfa.base, sp + (uint64_t)above_sp);
		return true;
	}
	if (!run->walk->lacks_registers || run->walk->last.is_return ||
	    rule->pc.base != arch->link || rule->cfa.base != arch->sp ||
	    rule->cfa.kind != RECOVER_SUM ||
	    !leaf_find_caller(run->walker, run->subject, &run->machine.stack,
			      registers->value[arch->pc], sp + (uint64_t)(int64_t)rule->cfa.offset,
			      leaf))
		return false;
	registers_set(registers, arch->link, leaf->return_address);
	run->has_deduced_link = true;
	return true;
}

enum skipped_caller {
	SKIPS_NONE,
	SKIPS_PERHAPS, /* a word in JIT code may be any pointer, or left from an earlier call */
	SKIPS_LIKELY,
};

/* All that HotSpot's interpreter calls builds a frame before it calls on, and may keep old words.
 */
static bool resumes_interpreter(const struct rule_entry *entry)
{
	return (entry->flags & ENTRY_IS_JIT) && (entry->flags & ENTRY_IS_TRAMPOLINE);
}

static enum skipped_caller judge_word(struct run *run, uint64_t word)
{
	const struct rule_entry *entry =
		walker_look_up(run->walker, run->subject, word, true, true);

	if (!entry || (resumes_interpreter(entry) && run->walk->last.is_return))
		return SKIPS_NONE;
	return entry->flags & ENTRY_IS_JIT ? SKIPS_PERHAPS : SKIPS_LIKELY;
}

/* Whether interrupted code has just been entered from such an interpreter. Adds entries. */
static bool has_interpreter_on_top(struct run *run)
{
	const struct arch *arch = run->machine.arch;
	const struct stack_view *stack = &run->machine.stack;
	const uint64_t sp = run->walk->last.registers.value[arch->sp];

	if (run->walk->last.is_return || !stack_view_holds(stack, sp, arch->word_size))
		return false;

	const struct rule_entry *entry =
		walker_look_up(run->walker, run->subject,
			       stack_view_word(stack, sp, arch->word_size), true, false);

	return entry && resumes_interpreter(entry);
}

/*
 * Code that keeps no frame record leaves fp at that of some outer function. Its own return address
 * then lies between sp and that record, or in the link register. Adds entries.
 */
static enum skipped_caller check_frame_record(struct run *run, const struct rule *rule,
					      const struct registers *caller)
{
	const struct arch *arch = run->machine.arch;
	const struct stack_view *stack = &run->machine.stack;
	const struct walk_point *last = &run->walk->last;
	const struct registers *own = &last->registers;
	const unsigned word = arch->word_size;
	enum skipped_caller verdict = SKIPS_NONE;

	/* A call that the code itself has made leaves the link register pointing into it. */
	if (!last->is_return && arch->has_link_register &&
	    (!registers_has(own, arch->link) ||
	     (own->value[arch->link] != caller->value[arch->pc] &&
	      ((rule->flags & RULE_IS_ASSUMED) ||
	       judge_word(run, own->value[arch->link]) == SKIPS_LIKELY))))
		verdict = SKIPS_PERHAPS;
	for (uint64_t at = own->value[arch->sp];
	     at < own->value[arch->fp] && verdict != SKIPS_LIKELY; at += word) {
		if (!stack_view_holds(stack, at, word))
			return SKIPS_PERHAPS;

		const enum skipped_caller found = judge_word(run, stack_view_word(stack, at, word));

		verdict = MAX(verdict, found);
	}
	return verdict;
}

/* Runs `*entry` with every register, and replaces it with the caller's. 0 unless the walk ends. */
static enum stack_end run_general_step(struct run *run, struct rule_entry **entry)
{
	const struct arch *arch = run->machine.arch;
	struct walk_point *last = &run->walk->last;
	bool needs_check = (*entry)->flags & ENTRY_NEEDS_CHECK;
	struct leaf_caller leaf = { .is_only_call = true };
	struct registers caller;
	struct rule rule;

	rule_cache_rule(&run->walker->cache, (*entry)->rule, &rule);
	if (rule.source != RULE_FROM_TABLE)
		note_guess(run);
	if ((rule.flags & RULE_CLONES) && arch->is_new_thread(&last->registers))
		return STACK_ROOT;

	bool is_assumed =
		rule.source == RULE_FROM_FRAME_POINTER && !((*entry)->flags & ENTRY_IS_TRAMPOLINE);

	if (is_assumed && has_interpreter_on_top(run)) {
		is_assumed = false;
		rule = (struct rule){ .source = RULE_FROM_INSTRUCTIONS,
				      .cfa = recover_sum(arch->sp, arch->word_size),
				      .pc = recover_load(arch->sp, 0) };
	}

	const enum stack_end refused = rule.source == RULE_FROM_FRAME_POINTER ? STACK_CHAIN_ENDED
				       : rule.source == RULE_FROM_TABLE	      ? STACK_BAD_ADDRESS
									      : STACK_NO_RULE;

	if (needs_unknown_register(&last->registers, rule.cfa) ||
	    needs_unknown_register(&last->registers, rule.pc)) {
		if (!deduce_registers(run, *entry, &rule, &leaf))
			return run->walk->lacks_registers ? STACK_NO_REGISTER : refused;
		rule.source = RULE_FROM_INSTRUCTIONS;
		needs_check = true;
	}

	const enum execute_result result =
		rule_execute(&run->machine, &rule, &last->registers, &caller);

	if (result != EXECUTE_DONE)
		return result == EXECUTE_OUTSIDE ? why_unreadable(run, &rule) : refused;

	if ((rule.flags & RULE_THROWS) &&
	    !throw_mend_caller(run->subject, &run->machine.stack, last, &caller))
		return refused;

	const bool is_return = !(rule.flags & RULE_SIGNAL);

	/*
	 * Thread and coroutine libraries end a stack with a null return address, and so do the
	 * entry points of musl and uClibc. A rule that is unsure may have picked any word, though.
	 */
	if (!(caller.value[arch->pc] & space_address_mask(run->subject->space, arch)) &&
	    is_return &&
	    (!needs_check ||
	     arguments_lie_at(&run->machine.stack, caller.value[arch->sp], arch->word_size)))
		return STACK_ROOT;
	if (!makes_progress(run, &rule, caller.value[arch->sp]))
		return rule.source == RULE_FROM_TABLE ? STACK_NO_PROGRESS : refused;

	const enum skipped_caller skipped =
		is_assumed ? check_frame_record(run, &rule, &caller) : SKIPS_NONE;

	if (skipped == SKIPS_LIKELY) {
		run->walk->may_skip_caller = true;
		return STACK_UNCHECKED;
	}
	*entry = walker_look_up(run->walker, run->subject, caller.value[arch->pc], is_return,
				needs_check);
	/* musl's entry point on RISC-V passes on whatever the link register held before execve. */
	if (!*entry)
		return is_return && arguments_lie_at(&run->machine.stack, caller.value[arch->sp],
						     arch->word_size)
			       ? STACK_ROOT
			       : refused;
	last->registers = caller;
	last->is_return = is_return;
	last->method = method_of(&rule);
	add_frame(run, *entry, caller.value[arch->sp], last->method);
	if (skipped) {
		run->walk->may_skip_caller = true;
		walk_insert_gap(run->walker, run->walk);
	}
	last->index = run->walk->frames.count - 1;
	/* The function is known, but not the line. */
	if (!leaf.is_only_call)
		vector_last(&run->walk->frames).frame =
			walker_leaf_frame(run->walker, run->subject, leaf.function);
	return 0;
}

/* Where a doubtful table leads nowhere, the instructions get a try. */
static enum stack_end run_step_or_retry(struct run *run, struct rule_entry **entry)
{
	const struct rule_entry first = **entry;
	const bool had_guess = run->walk->has_guess;
	const enum stack_end end = run_general_step(run, entry);

	run->walk->was_refused =
		end == STACK_NO_RULE || end == STACK_BAD_ADDRESS || end == STACK_NO_PROGRESS;
	if ((end != STACK_BAD_ADDRESS && end != STACK_ROOT) || !(first.flags & ENTRY_MAY_RETRY))
		return end;
	*entry = rule_cache_get_untabled(&run->walker->cache, run->machine.arch, &first);
	if ((*entry)->shape == SHAPE_ROOT)
		return STACK_ROOT;
	if ((*entry)->shape <= SHAPE_GENERAL && !run_general_step(run, entry)) {
		run->walk->was_refused = false;
		return 0;
	}
	run->walk->has_guess = had_guess;
	return end;
}

/* The step from `walk->last`, whatever the shape of its entry. 0 unless the walk ends. */
static enum stack_end run_any_step(struct run *run, struct rule_entry **entry)
{
	const enum entry_shape shape = (*entry)->shape;

	if (shape == SHAPE_ROOT)
		return STACK_ROOT;
	if (shape == SHAPE_SWITCH) {
		run->walk->has_guess = false; /* no debug file would lead further */
		return STACK_SWITCHED;
	}
	if (shape == SHAPE_NO_RULE || shape == SHAPE_NO_IMAGE) {
		note_guess(run);
		return shape == SHAPE_NO_RULE ? STACK_NO_RULE : STACK_NO_IMAGE;
	}
	return run_step_or_retry(run, entry);
}

static enum stack_end run_steps(struct run *run, struct rule_entry *entry)
{
	for (;;) {
		entry = run->machine.arch->word_size == 8 ? run_plain_steps(run, entry, 8)
							  : run_plain_steps(run, entry, 4);
		if (entry->shape == SHAPE_ROOT)
			return STACK_ROOT;
		if (run->walk->frames.count >= WALK_DEPTH_LIMIT)
			return STACK_TOO_DEEP;
		if (!catch_up(run))
			return STACK_BAD_ADDRESS;

		const enum stack_end end = run_any_step(run, &entry);

		if (end)
			return end;
	}
}

/* No rule is sought for the caller, since the guide may know that too. */
static enum stack_end take_guided_step(struct run *run, const struct registers *caller)
{
	const struct arch *arch = run->machine.arch;
	struct walk_point *last = &run->walk->last;
	const uint64_t pc = caller->value[arch->pc] & space_address_mask(run->subject->space, arch);
	const uint64_t sp = caller->value[arch->sp];
	const struct region *region = space_find(run->subject->space, pc - 1);

	if (!region)
		return STACK_BAD_ADDRESS;
	if (sp < last->registers.value[arch->sp] + last->is_return)
		return STACK_NO_PROGRESS;

	const struct frame frame = { .offset = region_offset(region, pc),
				     .image = region->image,
				     .method = FRAME_BY_TABLE,
				     .flags = FRAME_IS_RETURN };

	*last = (struct walk_point){ .registers = *caller,
				     .is_return = true,
				     .method = FRAME_BY_TABLE,
				     .index = last->index + 1 };
	vector_push(&run->walk->frames,
		    (struct walk_frame){
			    sp, catalog_intern_frame(run->walker->cache.catalog, &frame) });
	return 0;
}

static enum stack_end run_guided_step(struct run *run)
{
	struct walk_guide *guide = run->subject->guide;
	const struct walk_point *last = &run->walk->last;
	struct registers caller;
	const enum guidance guidance = guide->step(guide, &run->machine, run->walk, &caller);

	if (guidance == GUIDE_CUTS)
		return STACK_RUNTIME_DOUBTED;
	if (guidance == GUIDE_LACKS_STACK) {
		run->walk->missing = run->machine.missing;
		return STACK_DUMP_EXHAUSTED;
	}
	if (run->walk->frames.count >= WALK_DEPTH_LIMIT)
		return STACK_TOO_DEEP;
	if (guidance == GUIDE_STEPS)
		return take_guided_step(run, &caller);

	struct rule_entry *entry = walker_look_up(run->walker, run->subject,
						  last->registers.value[run->machine.arch->pc],
						  last->is_return, false);

	return entry ? run_any_step(run, &entry) : STACK_NO_IMAGE;
}

static enum stack_end run_guided_steps(struct run *run)
{
	enum stack_end end;

	while (!(end = run_guided_step(run)))
		continue;
	return end;
}

/* Returned frames stay on the stack, but seldom as a chain that leads all the way out. */
static void confirm_deduced_link(struct walk *walk)
{
	if (walk->end == STACK_ROOT || walk->end == STACK_DUMP_EXHAUSTED ||
	    walk->end == STACK_TOO_DEEP || walk->end == STACK_SWITCHED)
		return;
	walk->frames.count = 1;
	walk->has_guess = false;
	walk->end = STACK_NO_REGISTER;
}

void walk_continue(struct walker *walker, const struct walk_subject *subject,
		   struct stack_view stack, struct walk *walk)
{
	const struct arch *arch = subject->arch;
	const struct walk_point *last = &walk->last;
	struct run run = { .walker = walker,
			   .subject = subject,
			   .machine = { .arch = arch,
					.stack = stack,
					.expressions = &walker->cache.expressions,
					.other = walk->dump },
			   .walk = walk };

	walk->frames.count = last->index;
	walk->end = STACK_NO_USER_STATE;
	if (!registers_has(&last->registers, arch->pc) ||
	    !registers_has(&last->registers, arch->sp))
		return;

	const uint64_t pc = last->registers.value[arch->pc], sp = last->registers.value[arch->sp];
	struct rule_entry *entry = walker_look_up(walker, subject, pc, last->is_return, false);

	if (entry) {
		add_frame(&run, entry, sp, last->method);
		walk->end =
			UNLIKELY(subject->guide) ? run_guided_steps(&run) : run_steps(&run, entry);
		if (UNLIKELY(run.has_deduced_link))
			confirm_deduced_link(walk);
		walk_admit_doubt(walk);
	} else {
		vector_push(&walk->frames,
			    (struct walk_frame){ sp, walker_leaf_frame(walker, subject, pc) });
		walk->end = STACK_NO_IMAGE;
	}
}
