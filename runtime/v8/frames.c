#include "runtime/v8/frames.h"

#include "runtime/runtime.h"
#include "runtime/v8/isolate.h"

#include <stdio.h>

enum {
	/* Below fp, in the frame of a JavaScript function. */
	FRAME_CONTEXT = 8,
	FRAME_FUNCTION = 16,
	FRAME_ARGUMENT_COUNT = 24,
	FRAME_BYTECODE = 32,
	FRAME_BYTECODE_OFFSET = 40,
	FRAME_RECORD_SIZE = 16, /* from fp up: the caller's fp and pc */
	ARGUMENT_COUNT_LIMIT = 1 << 24,
	MOVED_RETURN_REACH = 8, /* words */
	UNBUILT_FRAME_REACH = 2,

	THREAD_LIMIT = 1024,
	CACHE_SIZE_LIMIT = 64 * 1024 * 1024,
	SAMPLE_ALLOWANCE = 64 * 1024 * 1024,
};

struct v8_process {
	const struct v8_layout *layout;
	struct map isolates; /* by thread */
	size_t bytes;	     /* that they have taken */

	/* Of the sample that is being read. */
	struct jit_sample *sample;
	struct v8_memory memory;
	struct v8_isolate *isolate; /* once it is needed */
	size_t counted_bytes;	    /* its share of `bytes` */
};

static void *new_state(const struct runtime_instance *instance)
{
	struct v8_process *process = xcalloc(1, sizeof *process);

	process->layout = instance->build->layout;
	return process;
}

static void forget_isolates(struct v8_process *process)
{
	const struct map_entry *entry;

	for (size_t position = 0; (entry = map_next(&process->isolates, &position));) {
		v8_isolate_fini(map_entry_pointer(entry));
		free(map_entry_pointer(entry));
	}
	map_fini(&process->isolates);
	process->isolates = (struct map){ 0 };
	process->bytes = 0;
}

static void free_state(void *state)
{
	struct v8_process *process = state;

	forget_isolates(process);
	free(process);
}

/* 0 if the frame does not reach so far. */
static uint64_t frame_slot(struct jit_sample *sample, const struct jit_frame *frame, uint64_t depth)
{
	uint64_t word;

	return frame->fp >= frame->sp && frame->fp - frame->sp >= depth &&
			       jit_stack_word(sample, frame->fp - depth, &word)
		       ? word
		       : 0;
}

static bool is_javascript_frame(struct jit_sample *sample, const struct jit_frame *frame)
{
	return v8_is_object(frame_slot(sample, frame, FRAME_CONTEXT)) &&
	       v8_is_object(frame_slot(sample, frame, FRAME_FUNCTION)) &&
	       (uint32_t)frame_slot(sample, frame, FRAME_ARGUMENT_COUNT) < ARGUMENT_COUNT_LIMIT;
}

static const struct v8_builtin *builtin_of(const struct v8_process *process,
					   const struct jit_frame *frame)
{
	return frame->code == JIT_CODE_RUNTIME
		       ? v8_builtin_at(process->layout, frame->offset - frame->is_return)
		       : NULL;
}

static enum v8_builtin_kind builtin_kind(const struct v8_process *process,
					 const struct jit_frame *frame)
{
	const struct v8_builtin *builtin = builtin_of(process, frame);

	return builtin ? builtin->kind : V8_NO_BUILTIN;
}

/* In a prologue, an epilogue or a function with no frame, fp is some caller's. */
static bool owns_fp(const struct jit_sample *sample, const struct jit_frame *frame)
{
	if (frame + 1 == sample->frames + sample->frame_count)
		return frame->is_return && frame->code == JIT_CODE_GENERATED;
	return frame[1].sp == frame->fp + FRAME_RECORD_SIZE;
}

static struct v8_frame read_frame(const struct v8_process *process, const struct jit_frame *frame)
{
	struct jit_sample *sample = process->sample;

	if (!owns_fp(sample, frame) || !is_javascript_frame(sample, frame))
		return (struct v8_frame){ 0 };
	return (struct v8_frame){
		.bytecode = frame_slot(sample, frame, FRAME_BYTECODE),
		.function = frame_slot(sample, frame, FRAME_FUNCTION),
		.vector = frame_slot(sample, frame, process->layout->version->frame_vector),
	};
}

static enum v8_finding find_code(struct v8_process *process, const struct v8_frame *frame,
				 struct v8_code **code)
{
	if (!process->isolate) {
		process->isolate = xcalloc(1, sizeof *process->isolate);
		map_set_pointer(&process->isolates, process->sample->tid, process->isolate);
	}
	return v8_isolate_find_code(process->isolate, &process->memory, frame, code);
}

static void give_site(const struct v8_process *process, struct jit_frame *frame,
		      struct v8_code *code, uint32_t site)
{
	frame->role = JIT_FUNCTION;
	frame->place = v8_code_place(code, process->sample, site);
}

static bool register_value(const struct v8_process *process, enum v8_constant which,
			   uint64_t *value)
{
	const struct registers *registers = process->sample->registers;
	const uint32_t number = v8_constant(&process->memory, which);

	if (number >= ARRAY_COUNT(registers->value) || !registers_has(registers, number))
		return false;
	*value = registers->value[number];
	return true;
}

/* The frame's offset is that of the last call. While a handler runs, a register has the true one.
 */
static uint32_t interpreted_site(const struct v8_process *process, const struct jit_frame *frame,
				 const struct v8_code *code, uint64_t bytecode)
{
	const struct jit_frame *leaf = process->sample->frames;
	uint64_t offset = frame_slot(process->sample, frame, FRAME_BYTECODE_OFFSET) >> 32, running;

	if (frame <= leaf + 1 && !leaf->is_return && leaf->code == JIT_CODE_RUNTIME &&
	    (frame == leaf || builtin_kind(process, leaf) != V8_INTERPRETER) &&
	    builtin_kind(process, leaf) != V8_BUILTIN &&
	    (!register_value(process, V8_BYTECODE_REGISTER, &running) || running != bytecode ||
	     !register_value(process, V8_OFFSET_REGISTER, &offset)))
		return 0;

	/* It counts from the tagged pointer. */
	const uint64_t from_entry = bytecode + offset - code->key.start + 1;

	return from_entry <= code->key.size ? v8_code_site(code, (int64_t)from_entry - 1, false)
					    : 0;
}

static bool may_be_interpreted(const struct v8_process *process, const struct jit_frame *frame,
			       const struct v8_frame *slots)
{
	const uint64_t offset = frame_slot(process->sample, frame, FRAME_BYTECODE_OFFSET);

	return v8_is_object(slots->bytecode) && offset && v8_is_integer(offset);
}

static void name_interpreted(struct v8_process *process, struct jit_frame *frame,
			     const struct v8_frame *slots)
{
	struct v8_code *code;

	if (find_code(process, slots, &code) == V8_FOUND)
		give_site(process, frame, code,
			  interpreted_site(process, frame, code, slots->bytecode));
	else
		frame->role = JIT_DOUBTED;
}

static void name_builtin(struct v8_process *process, struct jit_frame *frame,
			 const struct v8_builtin *builtin)
{
	const struct v8_frame slots = builtin->kind == V8_INTERPRETER ? read_frame(process, frame)
								      : (struct v8_frame){ 0 };
	char name[sizeof V8_BUILTIN_PREFIX + V8_BUILTIN_NAME_SIZE];

	if (may_be_interpreted(process, frame, &slots)) {
		name_interpreted(process, frame, &slots);
		return;
	}
	if (builtin->kind != V8_BUILTIN && builtin->kind != V8_DEOPTIMIZER)
		frame->role = JIT_HIDDEN;
	if (!process->layout->is_stripped)
		return;
	snprintf(name, sizeof name, V8_BUILTIN_PREFIX "%s", builtin->name);
	frame->role = frame->role == JIT_HIDDEN ? JIT_HIDDEN : JIT_STUB;
	frame->place = jit_place(process->sample, &(struct jit_function){ .name = name });
}

/*
 * A call that is to be deoptimised returns to the start of its exit. The end of the exit before is
 * the same address, but the deoptimiser that returns there has no frame of its own.
 */
static uint32_t compiled_site(const struct v8_process *process, const struct jit_frame *frame,
			      const struct v8_code *code)
{
	const uint64_t offset = frame->pc - code->key.start;

	if (code->exits && offset >= code->exits && frame->is_return &&
	    frame > process->sample->frames && frame[-1].fp == frame->fp)
		return 0;
	return v8_code_site(code, (int64_t)offset, frame->is_return);
}

static void name_generated(struct v8_process *process, struct jit_frame *frame)
{
	const struct v8_frame slots = read_frame(process, frame);
	struct v8_frame compiled = slots;
	struct v8_code *code;

	compiled.pc = frame->pc - frame->is_return;

	const enum v8_finding finding = find_code(process, &compiled, &code);

	if (finding != V8_FOUND) {
		frame->role = finding == V8_FOREIGN ? JIT_NATIVE : JIT_DOUBTED;
	} else if (code->key.tier == V8_TIER_REGEXP) {
		frame->role = JIT_STUB;
		frame->place =
			jit_place(process->sample, &(struct jit_function){ .name = "RegExp" });
	} else if (code->key.tier != V8_TIER_STUB) {
		give_site(process, frame, code, compiled_site(process, frame, code));
	} else if (may_be_interpreted(process, frame, &slots)) {
		/* With --interpreted-frames-native-stack, each function has a copy of the entry. */
		name_interpreted(process, frame, &slots);
	}
}

static const char *begin(void *state, struct jit_sample *sample)
{
	struct v8_process *process = state;

	if (process->isolate)
		process->bytes += v8_isolate_size(process->isolate) - process->counted_bytes;
	if (process->bytes > CACHE_SIZE_LIMIT || process->isolates.count > THREAD_LIMIT)
		forget_isolates(process);
	process->sample = sample;
	process->memory = (struct v8_memory){ process->layout, sample, SAMPLE_ALLOWANCE };
	process->isolate = map_get_pointer(&process->isolates, sample->tid);
	process->counted_bytes = process->isolate ? v8_isolate_size(process->isolate) : 0;
	if (process->isolate)
		v8_isolate_begin(process->isolate, &process->memory);
	return NULL;
}

static enum jit_step step_by_record(struct jit_sample *sample, uint64_t fp,
				    struct jit_caller *caller)
{
	caller->sp = fp + FRAME_RECORD_SIZE;
	return jit_stack_word(sample, fp, &caller->fp) &&
			       jit_stack_word(sample, fp + V8_WORD, &caller->pc)
		       ? JIT_STEPPED
		       : JIT_CUT;
}

/* Steps to the first return address but `ignored` in some words from `at` on, below the leaf's fp.
 */
static bool find_return(struct jit_sample *sample, uint64_t at, unsigned count, uint64_t ignored,
			struct jit_caller *caller)
{
	const uint64_t fp = sample->frames[0].fp;

	for (uint64_t word; count && at < fp && jit_stack_word(sample, at, &word);
	     count--, at += V8_WORD) {
		if (word != ignored && jit_is_code(sample, word)) {
			*caller = (struct jit_caller){ .pc = word, .sp = at + V8_WORD, .fp = fp };
			return true;
		}
	}
	return false;
}

/* While it makes room for missing arguments, the word at sp is an old one, above which is another.
 */
static enum jit_step step_from_caller(struct jit_sample *sample, struct jit_caller *caller)
{
	struct jit_caller other;

	return find_return(sample, sample->frames[0].sp, 1, 0, caller) &&
			       !find_return(sample, caller->sp, MOVED_RETURN_REACH, caller->pc,
					    &other)
		       ? JIT_STEPPED
		       : JIT_PASS;
}

/* Where calls push their return address, baseline code calls a builtin to build its frame. */
static bool is_being_built(struct v8_process *process, const struct jit_frame *frame)
{
	const struct jit_frame *leaf = process->sample->frames;
	struct v8_code *code;

	return frame == leaf + 1 && !leaf->is_return &&
	       builtin_kind(process, leaf) == V8_PROLOGUE && frame->code == JIT_CODE_GENERATED &&
	       !process->sample->arch->has_link_register &&
	       find_code(process, &(struct v8_frame){ .pc = frame->pc - 1 }, &code) == V8_FOUND &&
	       frame->pc - code->key.start <= code->prologue;
}

/* Where calls push their return address, that is on top until there is a frame record. */
static enum jit_step step_from_prologue(struct jit_sample *sample, uint64_t ignored, uint64_t fp,
					struct jit_caller *caller)
{
	return find_return(sample, sample->frames[0].sp, UNBUILT_FRAME_REACH, ignored, caller)
		       ? JIT_STEPPED
		       : step_by_record(sample, fp, caller);
}

/* Baseline code has a builtin build its frame and another remove it, which hides both from a
 * reading of its instructions. */
static enum jit_step step_from_leaf(struct v8_process *process, const struct jit_frame *leaf,
				    struct jit_caller *caller)
{
	struct jit_sample *sample = process->sample;
	const enum v8_builtin_kind kind = builtin_kind(process, leaf);
	const bool pushes_returns = !sample->arch->has_link_register;
	struct v8_code *code;

	if (kind == V8_CALLER && pushes_returns)
		return step_from_caller(sample, caller);
	if (kind == V8_PROLOGUE && pushes_returns)
		return step_from_prologue(sample, 0, leaf->fp, caller);
	if (leaf->code != JIT_CODE_GENERATED || leaf->fp < leaf->sp ||
	    find_code(process, &(struct v8_frame){ .pc = leaf->pc }, &code) != V8_FOUND ||
	    code->key.tier != V8_TIER_BASELINE || !code->prologue)
		return JIT_PASS;
	if (leaf->pc - code->key.start >= code->prologue)
		return step_by_record(sample, leaf->fp, caller);
	return pushes_returns ? step_from_prologue(sample, 0, leaf->fp, caller) : JIT_PASS;
}

/* V8's code has a frame record whenever it calls, so its instructions need not be read late. */
static enum jit_step step(void *state, struct jit_sample *sample, struct jit_frame *frame,
			  struct jit_caller *caller)
{
	const enum v8_builtin_kind kind = builtin_kind(state, frame);
	const struct jit_frame *leaf = sample->frames;

	/* It takes the stack apart, and builds other frames there. */
	if (kind == V8_DEOPTIMIZER)
		return JIT_CUT;
	if (!frame->is_return)
		return frame == leaf ? step_from_leaf(state, leaf, caller) : JIT_PASS;
	if (is_being_built(state, frame))
		return step_from_prologue(sample, frame->pc, frame->fp ?: leaf->fp, caller);
	/* The same, but its code is in doubt: fp is where its frame is yet to be. */
	if (frame == leaf + 1 && leaf->code == JIT_CODE_RUNTIME &&
	    frame->code == JIT_CODE_GENERATED && frame->fp < frame->sp)
		return JIT_CUT;

	const bool has_record = frame->code == JIT_CODE_GENERATED
					? is_javascript_frame(sample, frame)
					: kind != V8_NO_BUILTIN && kind != V8_ENTRY;

	return has_record && frame->fp >= frame->sp ? step_by_record(sample, frame->fp, caller)
						    : JIT_PASS;
}

/* Outermost first, where the heap is surest to be found. */
static void name(void *state, struct jit_sample *sample)
{
	for (size_t i = sample->frame_count; i--;) {
		struct jit_frame *frame = &sample->frames[i];
		const struct v8_builtin *builtin = builtin_of(state, frame);

		if (builtin)
			name_builtin(state, frame, builtin);
		else if (frame->code == JIT_CODE_GENERATED)
			name_generated(state, frame);
	}
}

const struct jit_reader v8_reader = {
	.new_state = new_state,
	.free_state = free_state,
	.begin = begin,
	.step = step,
	.name = name,
};
