#include "unwind/resolver.h"

#include "unwind/chains/call_chain.h"
#include "unwind/chains/chain.h"
#include "unwind/walk/live.h"

enum {
	/* Before delta coding and compression, which shrink dumps some fifty times. */
	DUMP_ALLOWANCE_LIMIT = 16 * 1024 * 1024,
	DUMP_ALLOWANCE_PER_MS = 256,
	KERNEL_DEPTH_LIMIT = STACK_DEPTH_LIMIT - WALK_DEPTH_LIMIT,
};

/* The sample that is being resolved. */
struct resolution {
	struct resolver *resolver;
	struct sample *sample;
	struct thread *thread;
	struct walk_subject subject;
	enum call_graph mode;
	uint64_t time;
};

void resolver_init(struct resolver *resolver, struct catalog *catalog, struct tasks *tasks,
		   const struct unwind_options *options)
{
	*resolver = (struct resolver){
		.options = *options,
		.catalog = catalog,
		.dump_allowance = DUMP_ALLOWANCE_LIMIT,
		.tasks = tasks,
		.edges.images = options->images,
	};
	rule_cache_init(&resolver->walker.cache, options->images);
	if (options->engine)
		resolver->engine_state =
			options->engine->new_state(&resolver->walker, options->images);
}

void resolver_fini(struct resolver *resolver)
{
	if (resolver->engine_state)
		resolver->options.engine->free_state(resolver->engine_state);
	rule_cache_fini(&resolver->walker.cache);
	edges_clear(&resolver->edges);
	reentry_fini(&resolver->reentry);
	walk_fini(&resolver->walk);
	scrubber_fini(&resolver->scrubber);
	for (size_t i = 0; i < RESOLVER_MEMO_COUNT; i++)
		stack_memo_fini(&resolver->memos[i]);
	vector_fini(&resolver->frames);
}

void resolver_forget_stacks(struct resolver *resolver)
{
	rule_cache_forget_frames(&resolver->walker.cache);
	edges_clear(&resolver->edges);
	reentry_forget_frames(&resolver->reentry);
	for (size_t i = 0; i < RESOLVER_MEMO_COUNT; i++)
		resolver->memos[i].links.count = 0;
}

static frame_id kernel_frame(struct resolver *resolver, uint64_t address, bool is_return)
{
	struct frame frame = {
		.offset = address,
		.method = is_return ? FRAME_BY_KERNEL : FRAME_BY_REGISTERS,
		.flags = FRAME_IN_KERNEL | (is_return ? FRAME_IS_RETURN : 0u),
	};
	const struct region *region = space_find(resolver->tasks->kernel, address);

	if (region) {
		frame.image = region->image;
		frame.offset = region_offset(region, address);
	} else if (resolver->options.recording) {
		frame.image =
			image_store_locate_kernel(resolver->options.images, address, &frame.offset);
	}
	return catalog_intern_frame(resolver->catalog, &frame);
}

/* Returns how many frames it put on top of the sample's stack. */
static uint32_t push_kernel_frames(struct resolver *resolver, struct sample *sample)
{
	const struct arch *kernel = resolver->options.live_kernel;
	const uint32_t given = sample->kernel_chain.count;
	const bool drops_root = kernel && kernel->kernel.has_stray_root && given > 1;
	const uint32_t count = MIN(given - drops_root, KERNEL_DEPTH_LIMIT);

	for (uint32_t i = count; i--;)
		sample->stack = catalog_push_frame(
			resolver->catalog, sample->stack,
			kernel_frame(resolver, sample->kernel_chain.addresses[i], i > 0));
	return count;
}

static struct stack_memo *memo_of(const struct resolution *current)
{
	return &current->resolver->memos[current->thread->tid % RESOLVER_MEMO_COUNT];
}

static void take_walk(struct resolution *current)
{
	const struct walk *walk = &current->resolver->walk;

	current->sample->stack = stack_memo_intern(memo_of(current), current->resolver->catalog,
						   walk->frames.items, walk->frames.count);
	current->sample->end = walk->end;
}

static void take_leaf(struct resolution *current, uint64_t pc, enum stack_end end)
{
	const frame_id frame = walker_leaf_frame(&current->resolver->walker, &current->subject, pc);

	current->sample->stack = catalog_push_frame(current->resolver->catalog, 0, frame);
	current->sample->end = end;
}

/* Whether what was read of a held thread has all that the dump has, and more. */
static bool is_dump_in_outer(const struct user_state *user)
{
	return user->outer.address == user->dump_address && user->outer.size > user->dump_size;
}

static void walk_dump(struct resolution *current, enum frame_method method)
{
	struct resolver *resolver = current->resolver;
	const struct user_state *user = current->sample->user;

	walk_begin(&resolver->walk, user, method);
	if (resolver->options.engine)
		resolver->options.engine->walk(resolver->engine_state, &current->subject, user,
					       &resolver->walk);
	else
		walk_continue(&resolver->walker, &current->subject,
			      is_dump_in_outer(user) ? user->outer : user_stack_view(user),
			      &resolver->walk);
}

/* Once for each place where the thread's dumps stop short of what was asked. */
static void touch_rest_of_stack(struct resolution *current)
{
	const struct user_state *user = current->sample->user;
	const uint64_t end = user->dump_address + user->dump_size;

	if (!current->subject.tid || user->dump_size >= user->dump_asked ||
	    end == current->thread->touched_end)
		return;
	current->thread->touched_end = end;
	live_touch(current->subject.tid, end, user->dump_asked);
}

/* `missing` is the address at which the walk first ran out of dump, or 0. */
static void note_depth(struct resolution *current, uint64_t missing)
{
	struct resolver *resolver = current->resolver;
	const struct user_state *user = current->sample->user;
	struct walk *walk = &resolver->walk;
	const uint64_t sp = user->dump_address, outermost = vector_last(&walk->frames).sp;
	const bool is_cut = walk->end == STACK_DUMP_EXHAUSTED;

	/* A stack that comes close will soon go beyond, and holding takes a while to begin. */
	if (LIKELY(!missing && outermost - sp < user->dump_asked / 4 * 3) ||
	    (!is_cut && (walk->end != STACK_ROOT || !outermost)) ||
	    current->mode != CALL_GRAPH_AUTO ||
	    !counter_traits(catalog_counter(resolver->catalog, current->sample->counter))
		     ->is_periodic)
		return;

	const struct deep_stack stack = {
		.tid = current->thread->tid,
		.sp = sp,
		.missing = is_cut ? walk->missing : 0,
		.root = is_cut ? 0 : outermost,
		.is_beyond_dump = missing,
		.has_short_dump =
			missing && (is_cut ? walk->missing : outermost) - sp < user->dump_asked,
	};

	resolver->options.note_deep_stack(resolver->options.context, &stack);
	if (is_cut && !stack.has_short_dump)
		walk->end = STACK_NOT_HELD;
}

/* The new frames lose their sp, which others take for a place in the dump. */
static void walk_other_stack(struct resolution *current)
{
	struct resolver *resolver = current->resolver;
	const struct arch *arch = current->subject.arch;
	struct walk *walk = &resolver->walk;
	const struct stack_view stack = resolver->options.find_other_stack(
		resolver->options.context, current->thread->process->pid, current->sample, walk);
	const size_t first = walk->last.index + 1;

	if (stack.size < arch->word_size || first >= WALK_DEPTH_LIMIT)
		return;

	const uint64_t pc = stack_view_word(&stack, stack.address, arch->word_size);

	if (!walker_look_up(&resolver->walker, &current->subject, pc, true, true))
		return;
	walk->last =
		(struct walk_point){ .is_return = true, .method = FRAME_BY_TABLE, .index = first };
	registers_set(&walk->last.registers, arch->pc, pc);
	registers_set(&walk->last.registers, arch->sp, stack.address + arch->word_size);
	walk_continue(&resolver->walker, &current->subject, stack, walk);
	for (size_t i = first; i < walk->frames.count; i++)
		walk->frames.items[i].sp = 0;
	walk->has_guess = false;
	if (walk->end == STACK_DUMP_EXHAUSTED)
		walk->end = STACK_TOO_DEEP;
}

static void resolve_dump(struct resolution *current)
{
	struct resolver *resolver = current->resolver;
	struct sample *sample = current->sample;
	const struct stack_view outer = sample->user->outer;
	struct walk *walk = &resolver->walk;
	const uint64_t dump_end = sample->user->dump_address + sample->user->dump_size;
	uint64_t missing = 0;
	struct walk_guide *guide = current->subject.guide =
		guide_find(resolver->options.guides,
			   &(struct guide_request){ .pid = current->thread->process->pid,
						    .tid = current->thread->tid,
						    .time = current->time,
						    .user = sample->user,
						    .space = current->subject.space });

	walk_dump(current, FRAME_BY_REGISTERS);
	if (is_dump_in_outer(sample->user) && walk->frames.count &&
	    (walk->end == STACK_DUMP_EXHAUSTED || vector_last(&walk->frames).sp > dump_end)) {
		missing = dump_end;
		touch_rest_of_stack(current);
	} else if (walk->end == STACK_DUMP_EXHAUSTED && !resolver->options.engine) {
		missing = walk->missing;
		touch_rest_of_stack(current);
		if (outer.size)
			walk_continue(&resolver->walker, &current->subject, outer, walk);
		else if (!guide)
			chain_extend(&resolver->walker, &resolver->edges, &current->subject,
				     sample->user, sample->user_chain, walk);
		if (walk->end == STACK_DUMP_EXHAUSTED && current->mode == CALL_GRAPH_FP)
			walk->end = STACK_CHAIN_ENDED;
	} else if (walk->end == STACK_SWITCHED && !resolver->options.engine) {
		chain_extend(&resolver->walker, &resolver->edges, &current->subject, sample->user,
			     sample->user_chain, walk);
		if (walk->end == STACK_SWITCHED && resolver->options.find_other_stack)
			walk_other_stack(current);
	}
	edges_cut_unproven(&resolver->edges, current->subject.arch, walk);
	if (resolver->options.note_deep_stack && walk->frames.count)
		note_depth(current, missing);
	if (guide)
		guide->finish(guide, walk);
	if (resolver->options.add_frames)
		resolver->options.add_frames(resolver->options.context,
					     current->thread->process->pid, sample, walk);
	take_walk(current);
}

static struct skid skid_of(const struct resolution *current)
{
	return (struct skid){ .walker = &current->resolver->walker,
			      .edges = &current->resolver->edges,
			      .reentry = &current->resolver->reentry,
			      .subject = &current->subject };
}

static void resolve_chain(struct resolution *current)
{
	struct resolver *resolver = current->resolver;
	const struct sample *sample = current->sample;
	struct walker *walker = &resolver->walker;
	struct walk *walk = &resolver->walk;

	if (sample->user_chain_kind == CHAIN_OF_BRANCHES)
		call_chain_walk_branches(walker, &resolver->edges, &current->subject,
					 sample->user_chain, walk);
	else if (sample->user_chain_kind == CHAIN_OF_CALLS)
		call_chain_walk_given(walker, &current->subject, sample->user_chain, walk);
	else
		chain_walk(walker, &resolver->edges, &current->subject, sample->user_chain,
			   !sample->precise_pc, walk);
	if (sample->precise_pc) {
		const struct skid skid = skid_of(current);

		skid_rewind(&skid, sample->precise_pc, walk);
	}
	take_walk(current);
}

/* The rest of the dump, from the first frame that a debug file could have walked better. */
static const struct user_state *keep_dump(struct resolution *current, uint32_t kernel_frames)
{
	struct resolver *resolver = current->resolver;
	const struct walk *walk = &resolver->walk;
	const struct user_state *user = current->sample->user;
	const struct stack_view dump = user_stack_view(user);

	if (!resolver->options.recording || !resolver->options.keep_dumps ||
	    current->mode != CALL_GRAPH_AUTO || !walk->has_guess ||
	    current->sample->end == STACK_ROOT || walk->end == STACK_DUMP_EXHAUSTED ||
	    walk->end == STACK_NOT_HELD || walk->end == STACK_TOO_DEEP)
		return NULL;

	const uint64_t sp = walk->frames.items[walk->guess.index].sp;
	const uint64_t elapsed_ms = (current->time - resolver->allowance_time) / NS_PER_MS;

	resolver->allowance_time += elapsed_ms * NS_PER_MS;
	resolver->dump_allowance =
		MIN(resolver->dump_allowance + elapsed_ms * DUMP_ALLOWANCE_PER_MS,
		    DUMP_ALLOWANCE_LIMIT);
	if (!stack_view_holds(&dump, sp, 1))
		return NULL;

	const uint32_t skipped = (uint32_t)(sp - dump.address), size = user->dump_size - skipped;

	if (size > resolver->dump_allowance)
		return NULL;
	resolver->dump_allowance -= size;
	resolver->kept = (struct user_state){
		.arch = user->arch,
		.registers = walk->guess.registers,
		.pc_is_return = walk->guess.is_return,
		.inner_frames = kernel_frames + (uint32_t)walk->guess.index,
		.dump_address = sp,
		.dump = user->dump + skipped,
		.dump_size = size,
		.dump_asked = MAX(user->dump_asked, user->dump_size) - skipped,
	};
	return &resolver->kept;
}

/* Walks on from a stored state, and keeps the stored frames unless that gets further. */
static void resume(struct resolution *current)
{
	struct resolver *resolver = current->resolver;
	struct sample *sample = current->sample;
	frame_list *stored = &resolver->frames;

	catalog_unpack_stack(resolver->catalog, sample->stack, stored);

	size_t inner = MIN(sample->user->inner_frames, stored->count);

	if (sample->end == STACK_NOT_WALKED) {
		inner = MIN(inner, KERNEL_DEPTH_LIMIT);
		resolve_dump(current);
	} else {
		const frame_id first = inner < stored->count ? stored->items[inner] : 0;

		walk_dump(current, catalog_frame(resolver->catalog, first)->method);
		edges_cut_unproven(&resolver->edges, current->subject.arch, &resolver->walk);
		if (resolver->walk.end != STACK_ROOT &&
		    inner + resolver->walk.frames.count <= stored->count)
			return;
		if (inner + resolver->walk.frames.count > STACK_DEPTH_LIMIT)
			return;
		take_walk(current);
	}
	sample->stack = catalog_push_frames(resolver->catalog, sample->stack, stored->items, inner);
}

/* The kernel frees the old program's memory before it tells of the exec. */
static bool is_leaving_program(const struct resolution *current, const struct region *region,
			       uint64_t pc)
{
	const struct code_point point = { current->subject.arch, region->image,
					  region_offset(region, pc) };

	return objects_follows_exec_call(current->resolver->walker.cache.objects, &point);
}

/*
 * A kernel thread has no user stack. Nor has a process once its exit has freed its memory, which
 * shows in a missing user chain, or while its exec replaces the program.
 */
static bool has_no_user_stack(const struct resolution *current)
{
	const struct sample *sample = current->sample;
	const struct user_state *user = sample->user;
	const struct process *process = current->thread->process;

	if (!sample->kernel_chain.count)
		return false;
	if (!user && !sample->user_chain.count)
		return true;

	const uint64_t pc = user ? user->registers.value[current->subject.arch->pc]
				 : sample->user_chain.addresses[0];

	const struct region *region = space_find(process->space, pc);

	if (!region)
		return process->is_starting || !process->space->regions.count;
	if (!user || user->dump_size)
		return false;
	return (current->resolver->options.recording && !sample->user_chain.count) ||
	       (user->dump_asked && is_leaving_program(current, region, pc));
}

/* Returns the user state to store, or NULL. */
static const struct user_state *resolve_fresh(struct resolution *current)
{
	struct resolver *resolver = current->resolver;
	struct sample *sample = current->sample;
	const struct user_state *user = sample->user;
	const struct chain chain = sample->user_chain;
	const bool walks = current->mode != CALL_GRAPH_NONE;

	if (!sample->kernel_chain.count)
		current->thread->process->is_starting = false;
	if (has_no_user_stack(current)) {
		sample->end = walks ? STACK_ROOT : STACK_UNJUDGED;
	} else if (UNLIKELY(sample->precise_pc) && !walks) {
		take_leaf(current, sample->precise_pc, STACK_UNJUDGED);
	} else if (UNLIKELY(sample->precise_pc) && user && user->dump_asked) {
		const struct skid skid = skid_of(current);

		skid_walk_dump(&skid, sample, &resolver->walk);
		take_walk(current);
	} else if (user && current->mode == CALL_GRAPH_DWARF && resolver->options.recording &&
		   resolver->options.keep_dumps) {
		touch_rest_of_stack(current);
		take_leaf(current, user->registers.value[current->subject.arch->pc],
			  STACK_NOT_WALKED);
		resolver->kept = *user;
		resolver->kept.inner_frames = push_kernel_frames(resolver, sample);
		return &resolver->kept;
	} else if (user && walks && (user->dump_asked || user->dump_size || !chain.count)) {
		resolve_dump(current);
		return keep_dump(current, push_kernel_frames(resolver, sample));
	} else if (chain.count && walks) {
		resolve_chain(current);
	} else if (chain.count || user) {
		take_leaf(current,
			  chain.count ? chain.addresses[0]
				      : user->registers.value[current->subject.arch->pc],
			  STACK_UNJUDGED);
	}
	push_kernel_frames(resolver, sample);
	return NULL;
}

static const struct arch *arch_of(const struct resolver *resolver, const struct sample *sample,
				  const struct process *process)
{
	/* A chain from an architecture that is not walked needs only some table to go by. */
	const enum arch_id candidates[] = { sample->user ? sample->user->arch : ARCH_UNKNOWN,
					    process->arch, resolver->kernel_arch };

	for (size_t i = 0; i < ARRAY_COUNT(candidates); i++)
		if (arch_by_id(candidates[i]))
			return arch_by_id(candidates[i]);
	return arch_fallback();
}

void resolver_resolve(struct resolver *resolver, struct event *event)
{
	struct sample *sample = &event->sample;

	if (sample->user &&
	    !(arch_by_id(sample->user->arch) &&
	      registers_has(&sample->user->registers, arch_by_id(sample->user->arch)->pc)))
		sample->user = NULL;
	if (!sample->user && !sample->kernel_chain.count && !sample->user_chain.count)
		return;

	struct thread *thread = tasks_thread(resolver->tasks, &event->task);
	struct resolution current = {
		.resolver = resolver,
		.sample = sample,
		.thread = thread,
		.subject = { arch_of(resolver, sample, thread->process), thread->process->space,
			     resolver->options.recording ? thread->tid : 0 },
		.mode = catalog_counter(resolver->catalog, sample->counter)->call_graph,
		.time = event->time,
	};
	const struct user_state *kept = NULL;

	if (!sample->stack && sample->end != STACK_NOT_WALKED)
		kept = resolve_fresh(&current);
	else if (sample->user)
		resume(&current);
	sample->registers = sample->user ? &sample->user->registers : NULL;
	sample->user = kept;
	sample->kernel_chain = (struct chain){ 0 };
	if (sample->end != STACK_NOT_WALKED || !kept)
		sample->user_chain = (struct chain){ 0 };
	if (kept && !resolver->options.raw_dumps)
		scrubber_scrub(&resolver->scrubber, current.subject.space, sample);
}
