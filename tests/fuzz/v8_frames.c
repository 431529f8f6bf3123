/*
 * The input is a version, an architecture and three registers, then the memory of a Node.js, which
 * repeats through the whole address space and is also the stack.
 */
#include "runtime/jit.h"
#include "runtime/v8/layout.h"
#include "runtime/v8/v8.h"
#include "tests/fuzz/repeating_memory.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum {
	FRAME_LIMIT = 16,
	FIRST_TYPE = 128,
	/* The lowest addresses stand for the runtime's file, with a builtin of each kind. */
	BUILTIN_SIZE = 16,
	BUILTIN_COUNT = V8_DEOPTIMIZER + 1,
};

static const uint8_t versions[][2] = { { 10, 2 }, { 11, 3 }, { 12, 4 }, { 13, 6 } };

/* tests/runtime/programs/make_v8.py reads these. */
static const int32_t constants[V8_CONSTANT_COUNT] = {
	[V8_FIRST_NONSTRING_TYPE] = 128, [V8_BYTECODE_DATA] = 48,      [V8_FUNCTION_SHARED] = 24,
	[V8_SHARED_NAME] = 16,		 [V8_SHARED_SCRIPT] = 32,      [V8_SCRIPT_NAME] = 16,
	[V8_SCRIPT_SOURCE] = 8,		 [V8_INSTRUCTIONS_START] = 16, [V8_BASELINE_KIND] = 10,
	[V8_SCOPE_FIRST_LOCAL] = 3,	 [V8_BYTECODE_REGISTER] = 12,  [V8_OFFSET_REGISTER] = 9,
};

static uint64_t ticks;

static uint64_t now(void)
{
	return ++ticks;
}

static struct v8_layout *layout_new(unsigned version)
{
	struct v8_layout *layout =
		xcalloc(1, sizeof *layout + BUILTIN_COUNT * sizeof *layout->builtins);

	layout->version = v8_version_find(versions[version][0], versions[version][1]);
	for (int32_t i = 0; i < V8_CONSTANT_COUNT; i++)
		layout->constants[i] = i < V8_FIRST_NONSTRING_TYPE ? FIRST_TYPE + i : constants[i];
	if (!version)
		layout->constants[V8_TYPE_INSTRUCTIONS] = -1;
	memset(layout->bytecode_sizes, 2, sizeof layout->bytecode_sizes);
	layout->is_stripped = true;
	for (unsigned kind = 0; kind < BUILTIN_COUNT; kind++) {
		layout->builtins[layout->builtin_count++] =
			(struct v8_builtin){ layout->builtins_end, kind, "Some" };
		layout->builtins_end += BUILTIN_SIZE;
	}
	return layout;
}

static void walk(const struct jit_reader *reader, void *state, struct jit_sample *sample,
		 struct jit_caller next)
{
	struct jit_frame frames[FRAME_LIMIT];
	struct registers registers = { 0 };

	for (unsigned number = 0; number < REGISTER_LIMIT; number++)
		registers_set(&registers, number, next.sp + number);
	sample->registers = &registers;
	sample->frames = frames;
	sample->time = now();
	jit_reread(sample);
	reader->begin(state, sample);
	for (size_t i = 0; i < FRAME_LIMIT; i++) {
		const bool is_builtin = next.pc < (uint64_t)BUILTIN_COUNT * BUILTIN_SIZE;

		frames[i] = (struct jit_frame){ .pc = next.pc,
						.sp = next.sp,
						.fp = next.fp,
						.offset = next.pc,
						.is_return = i,
						.code = is_builtin ? JIT_CODE_RUNTIME
								   : JIT_CODE_GENERATED };
		sample->frame_count = i + 1;

		const enum jit_step step = reader->step(state, sample, &frames[i], &next);

		if (step == JIT_CUT)
			break;
		if (step == JIT_STEPPED)
			continue;
		/* The walker's own rules would follow the frame record. */
		next.sp = next.fp + 2 * (uint64_t)V8_WORD;
		if (!jit_stack_word(sample, next.fp + V8_WORD, &next.pc) ||
		    !jit_stack_word(sample, next.fp, &next.fp))
			break;
	}
	reader->name(state, sample);
	sample->registers = NULL;
	sample->frames = NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct cursor input = cursor_over(data, size);
	AUTO_FREE struct v8_layout *layout = layout_new(cursor_u8(&input) % ARRAY_COUNT(versions));
	const struct arch *arch = cursor_u8(&input) & 1 ? &arch_arm64 : &arch_x86_64;
	struct jit_caller start;

	start.pc = cursor_u32(&input);
	start.sp = cursor_u16(&input);
	start.fp = cursor_u16(&input);
	if (!cursor_left(&input))
		return 0;
	memory = input;

	CLEANUP(catalog_fini) struct catalog catalog;
	CLEANUP(snapshot_fini) struct snapshot snapshot = { 0 };
	const struct runtime_build build = { .runtime = &runtime_v8, .layout = layout };
	const struct jit_reader *reader = runtime_v8.jit;
	void *state = reader->new_state(&(struct runtime_instance){ .build = &build });
	struct jit_names names = { .catalog = &catalog };
	struct jit_sample sample = { .arch = arch,
				     .now = now,
				     .stacks[0] = { input.at, cursor_left(&input) },
				     .fetch = fetch,
				     .memory = &snapshot,
				     .names = &names };

	catalog_init(&catalog);
	walk(reader, state, &sample, start);
	walk(reader, state, &sample, start);
	reader->free_state(state);
	return 0;
}
