/*
 * The input is an architecture and three registers, then the memory of a JVM, which repeats through
 * the whole address space and is also the stack. Its first words stand for the library's symbols.
 */
#include "runtime/hotspot/hotspot.h"
#include "runtime/hotspot/layout.h"
#include "tests/fuzz/repeating_memory.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum {
	FRAME_LIMIT = 16
};

static uint64_t ticks;

static uint64_t now(void)
{
	return ++ticks;
}

static void walk(const struct jit_reader *reader, void *state, struct jit_sample *sample,
		 struct jit_caller next)
{
	const struct arch *arch = sample->arch;

	sample->time = now();
	if (reader->begin(state, sample))
		return;
	for (unsigned i = 0; i < FRAME_LIMIT; i++) {
		struct registers registers = { 0 };
		struct jit_frame frame = { .pc = next.pc,
					   .sp = next.sp,
					   .fp = next.fp,
					   .is_return = i,
					   .code = JIT_CODE_GENERATED };

		for (unsigned number = 0; !i && number < REGISTER_LIMIT; number++)
			registers_set(&registers, number, next.sp + number);
		registers_set(&registers, arch->pc, next.pc);
		registers_set(&registers, arch->sp, next.sp);
		registers_set(&registers, arch->fp, next.fp);
		sample->stepped = &registers;
		if (reader->step(state, sample, &frame, &next) != JIT_STEPPED)
			break;
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct cursor input = cursor_over(data, size);
	const struct arch *arch = cursor_u8(&input) & 1 ? &arch_arm64 : &arch_x86_64;
	struct jit_caller start;
	struct hotspot_symbols symbols;

	start.pc = cursor_u16(&input);
	start.sp = cursor_u16(&input);
	start.fp = cursor_u16(&input);
	if (!cursor_left(&input))
		return 0;
	memory = input;
	for (size_t i = 0; i < SYMBOL_COUNT; i++)
		symbols.addresses[i] = (i + 1) * HOTSPOT_WORD;

	CLEANUP(catalog_fini) struct catalog catalog;
	CLEANUP(snapshot_fini) struct snapshot snapshot = { 0 };
	const struct runtime_build build = { .runtime = &runtime_hotspot, .layout = &symbols };
	const struct jit_reader *reader = runtime_hotspot.jit;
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
