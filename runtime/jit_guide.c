#include "runtime/jit_guide.h"

#include "base/clock.h"
#include "runtime/jit.h"
#include "unwind/walk/live.h"

enum {
	FRAME_SIZE_LIMIT = 1024 * 1024, /* a word further from sp was no part of that frame */
};

struct jit_guide {
	struct walk_guide guide;
	struct jit_names names;
	struct snapshot memory;
	struct map function_frames; /* by place */
	uint32_t generation;	    /* of the catalog, for those */

	/* The walk that is under way. */
	const struct guided_process *process;
	struct jit_sample sample;
	VECTOR(struct jit_frame) frames;
};

static const struct jit_reader *reader_of(const struct guided_process *process)
{
	return process->instance.build->runtime->jit;
}

static struct jit_frame describe_frame(const struct jit_guide *guide, const struct walk *walk)
{
	const struct catalog *catalog = guide->names.catalog;
	const struct arch *arch = guide->sample.arch;
	const struct registers *registers = &walk->last.registers;
	const struct frame *native = catalog_frame(catalog, vector_last(&walk->frames).frame);
	struct jit_frame frame = {
		.pc = jit_code_address(&guide->sample, registers->value[arch->pc]),
		.sp = registers->value[arch->sp],
		.fp = registers_has(registers, arch->fp) ? registers->value[arch->fp] : 0,
		.offset = native->offset,
		.is_return = walk->last.is_return,
	};

	if (native->image == guide->process->image)
		frame.code = JIT_CODE_RUNTIME;
	else if (catalog_image(catalog, native->image)->kind == IMAGE_JIT)
		frame.code = JIT_CODE_GENERATED;
	return frame;
}

static enum guidance step(struct walk_guide *base, struct machine *machine, const struct walk *walk,
			  struct registers *registers)
{
	struct jit_guide *guide = (struct jit_guide *)base;
	const struct jit_reader *reader = reader_of(guide->process);
	struct jit_sample *sample = &guide->sample;
	struct jit_caller caller = { 0 };

	/* The walker may have put a [gap] before this frame, which must not keep an old role. */
	guide->frames.count = MIN(sample->frame_count, walk->last.index);
	while (guide->frames.count < walk->last.index)
		vector_push(&guide->frames, (struct jit_frame){ 0 });
	vector_push(&guide->frames, describe_frame(guide, walk));
	sample->frames = guide->frames.items;
	sample->frame_count = guide->frames.count;
	sample->missing = 0;
	sample->stepped = &walk->last.registers;
	/* A blocked thread's stack is read as the walk needs it. */
	if (!walk->dump.size)
		sample->stacks[0] = machine->stack;
	if (!reader->step)
		return GUIDE_PASSES;

	struct jit_frame *frame = &vector_last(&guide->frames);
	const enum jit_step result = reader->step(guide->process->state, sample, frame, &caller);

	if (result == JIT_PASS)
		return GUIDE_PASSES;
	if (result == JIT_CUT) {
		machine->missing = sample->missing;
		return sample->missing - frame->sp < FRAME_SIZE_LIMIT ? GUIDE_LACKS_STACK
								      : GUIDE_CUTS;
	}
	registers->known = 0;
	registers_set(registers, sample->arch->pc, caller.pc);
	registers_set(registers, sample->arch->sp, caller.sp);
	if (caller.fp)
		registers_set(registers, sample->arch->fp, caller.fp);
	return GUIDE_STEPS;
}

/* It belongs to the source file of the function that the others are inlined into. */
static frame_id function_frame(struct jit_guide *guide, place_id id)
{
	struct catalog *catalog = guide->names.catalog;

	if (guide->generation != catalog->generation) {
		map_fini(&guide->function_frames);
		guide->function_frames = (struct map){ 0 };
		guide->generation = catalog->generation;
	}

	frame_id frame = (frame_id)map_get(&guide->function_frames, id);

	if (!frame) {
		frame = catalog_intern_source_frame(catalog, id,
						    catalog_outermost_place(catalog, id));
		map_set(&guide->function_frames, id, frame);
	}
	return frame;
}

static frame_id frame_in_role(struct jit_guide *guide, const struct jit_frame *named, frame_id id)
{
	struct catalog *catalog = guide->names.catalog;

	if (named->role == JIT_FUNCTION)
		return function_frame(guide, named->place);

	struct frame frame = *catalog_frame(catalog, id);

	frame.place = named->place;
	if (named->role == JIT_HIDDEN)
		frame.flags |= FRAME_IS_INTERPRETER;
	return catalog_intern_frame(catalog, &frame);
}

static void finish(struct walk_guide *base, struct walk *walk)
{
	struct jit_guide *guide = (struct jit_guide *)base;
	struct jit_sample *sample = &guide->sample;

	sample->frame_count = MIN(sample->frame_count, walk->frames.count);
	if (reader_of(guide->process)->name)
		reader_of(guide->process)->name(guide->process->state, sample);
	for (size_t i = 0; i < sample->frame_count; i++) {
		const struct jit_frame *named = &sample->frames[i];
		frame_id *frame = &walk->frames.items[i].frame;

		if (named->role == JIT_NATIVE)
			continue;
		/* A later walk would replace the language's frames with native ones. */
		walk->has_guess = false;
		if (named->role == JIT_HIDDEN || named->place)
			*frame = frame_in_role(guide, named, *frame);
		if (named->role == JIT_UNLINKED)
			walk->end = STACK_RUNTIME_UNLINKED;
		if (walk->end == STACK_ROOT &&
		    (named->role == JIT_DOUBTED || (named->role != JIT_HIDDEN && !named->place)))
			walk->end = STACK_RUNTIME_DOUBTED;
	}
}

struct jit_guide *jit_guide_new(struct catalog *catalog)
{
	struct jit_guide *guide = xcalloc(1, sizeof *guide);

	guide->guide = (struct walk_guide){ .step = step, .finish = finish };
	guide->names.catalog = catalog;
	return guide;
}

void jit_guide_free(struct jit_guide *guide)
{
	snapshot_fini(&guide->memory);
	map_fini(&guide->function_frames);
	vector_fini(&guide->frames);
	free(guide);
}

struct walk_guide *jit_guide_begin(struct jit_guide *guide, struct guided_process *process,
				   const struct guide_request *request)
{
	const struct user_state *user = request->user;

	guide->process = process;
	guide->sample = (struct jit_sample){
		.arch = arch_by_id(user->arch),
		.pid = request->pid,
		.tid = request->tid,
		.time = request->time,
		.now = clock_now_ns,
		.registers = &user->registers,
		.stacks = { user_stack_view(user), user->outer },
		.space = request->space,
		.fetch = live_read_pieces,
		.memory = &guide->memory,
		.names = &guide->names,
	};
	jit_reread(&guide->sample);
	if (reader_of(process)->begin)
		process->obstacle = reader_of(process)->begin(process->state, &guide->sample);
	return process->obstacle ? NULL : &guide->guide;
}

struct guided_process *guided_process_new(struct jit_guide *guide, uint32_t pid,
					  const struct arch *arch,
					  const struct runtime_instance *instance, image_id image)
{
	struct guided_process *process = xmalloc(sizeof *process);
	const struct user_state no_stack = { .arch = arch->id };

	*process = (struct guided_process){ .instance = *instance, .image = image };
	process->state = reader_of(process)->new_state(&process->instance);
	jit_guide_begin(
		guide, process,
		&(struct guide_request){
			.pid = pid, .tid = pid, .time = clock_now_ns(), .user = &no_stack });
	return process;
}

void guided_process_free(struct guided_process *process)
{
	if (process)
		reader_of(process)->free_state(process->state);
	free(process);
}
