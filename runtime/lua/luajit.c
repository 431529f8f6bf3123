#include "runtime/lua/luajit.h"

#include "image/elf/program.h"
#include "image/symbols/extents.h"
#include "runtime/jit.h"
#include "runtime/lua/lua.h"

#include <stdio.h>

enum {
	WORD = 8,
	ENTRY_LIMIT = 64,

	/* The interpreter's C frame, from its sp; see lj_frame.h. */
	FRAME_PREVIOUS = 4 * WORD,
	FRAME_SAVED_FP = 8 * WORD,
	FRAME_RETURN = 9 * WORD,
	FRAME_SIZE = 10 * WORD,
	FRAME_FLAGS = 3, /* in the pointer to the previous one */

	/* 256 spill slots of 4 bytes, and all the registers, which an exit saves. */
	EXTENSION_LIMIT = 1024 + 512,
};

/* How each way into the interpreter makes that frame: it pushes rbp, rbx, r15 and r14. */
static const uint8_t prologue[] = { 0x55, 0x53, 0x41, 0x57, 0x41, 0x56, 0x48, 0x83, 0xec, 0x28 };
static const uint8_t branch_target[] = { 0xf3, 0x0f, 0x1e, 0xfa };

/* In ELF addresses. */
struct luajit_layout {
	struct function_bounds interpreter;
	uint64_t entries[ENTRY_LIMIT]; /* the return addresses of the calls into it */
	size_t entry_count;
};

struct luajit_process {
	const struct luajit_layout *layout;
	uint64_t bias;
};

static bool has_prologue(const struct code *text, uint64_t address)
{
	struct cursor code = code_cursor(text, address);

	if (cursor_left(&code) < sizeof branch_target + sizeof prologue)
		return false;
	if (memcmp(code.at, branch_target, sizeof branch_target) == 0)
		cursor_skip(&code, sizeof branch_target);
	return memcmp(code.at, prologue, sizeof prologue) == 0;
}

static void find_entries(const struct elf_file *file, struct luajit_layout *layout)
{
	const struct arch *arch = arch_by_id(file->arch);
	struct program program = elf_file_program(file);
	const struct code *text = &program.text;
	CLEANUP(extents_fini) struct extents extents = { 0 };
	uint64_t target;

	for (size_t at = 0; at < text->size && layout->entry_count < ENTRY_LIMIT; at++) {
		const uint64_t end = text->address + at + arch->direct_call_size;

		if (text->bytes[at] == 0xe8 && arch_call_target(arch, text, end, false, &target) &&
		    has_prologue(text, target) &&
		    extents_find(&extents, file, target, &layout->interpreter))
			layout->entries[layout->entry_count++] = end;
	}
	vector_fini(&program.segments);
}

static bool recognise(const struct elf_file *file, struct runtime_build *build)
{
	static const char landmark[] = "luaJIT_setmode";
	const struct cursor names = elf_file_section_bytes(file, elf_file_section(file, ".dynstr"));
	struct luajit_layout layout = { 0 };

	if (file->word_size != WORD || file->arch == ARCH_UNKNOWN || !cursor_left(&names) ||
	    !memmem(names.at, cursor_left(&names), landmark, sizeof landmark))
		return false;
	find_entries(file, &layout);
	if (!layout.entry_count ||
	    !elf_file_address_to_offset(file, layout.interpreter.start, &build->anchor))
		return false;
	snprintf(build->title, sizeof build->title, "LuaJIT");
	build->shortfall = "only the callers of its traces are found; luajit -jp profiles them";
	build->layout = memcpy(xmalloc(sizeof layout), &layout, sizeof layout);
	return true;
}

static bool owns_file(const char *base_name)
{
	return runtime_lua.owns_file(base_name);
}

static void *new_state(const struct runtime_instance *instance)
{
	struct luajit_process *process = xmalloc(sizeof *process);

	*process = (struct luajit_process){ .layout = instance->build->layout,
					    .bias = instance->root };
	return process;
}

static bool is_in_interpreter(const struct luajit_process *process, uint64_t address)
{
	const struct function_bounds *bounds = &process->layout->interpreter;

	return address - process->bias - bounds->start < bounds->end - bounds->start;
}

static bool is_frame(const struct luajit_process *process, struct jit_sample *sample, uint64_t sp)
{
	uint64_t address;

	if (!jit_stack_word(sample, sp + FRAME_RETURN, &address))
		return false;
	for (size_t i = 0; i < process->layout->entry_count; i++)
		if (address - process->bias == process->layout->entries[i])
			return true;
	return false;
}

/* Just below a frame is the return address of a call, unless a trace keeps a register there. */
static bool runs_trace(const struct luajit_process *process, struct jit_sample *sample, uint64_t sp)
{
	uint64_t below;

	return jit_stack_word(sample, sp - WORD, &below) && !is_in_interpreter(process, below);
}

/*
 * The frame in which a trace runs, or 0. Spill slots that are not yet written may still hold a
 * frame that has returned. Its link leads to the real one, and traces do not nest.
 */
static uint64_t find_frame(const struct luajit_process *process, struct jit_sample *sample,
			   uint64_t sp)
{
	uint64_t found = sp + WORD, previous;

	while (found - sp <= EXTENSION_LIMIT && !is_frame(process, sample, found))
		found += WORD;
	for (uint64_t frame = found; frame - sp <= EXTENSION_LIMIT; frame = previous) {
		if (frame != found && !is_frame(process, sample, frame))
			return 0;
		if (!jit_stack_word(sample, frame + FRAME_PREVIOUS, &previous))
			return 0;
		if (runs_trace(process, sample, frame))
			found = frame;
		previous &= ~(uint64_t)FRAME_FLAGS;
		if (previous <= frame)
			break;
	}
	return found - sp <= EXTENSION_LIMIT && runs_trace(process, sample, found) ? found : 0;
}

/* The interpreter's table is also wrong for its helpers that a trace calls, and for its exits. */
static enum jit_step step(void *state, struct jit_sample *sample, struct jit_frame *frame,
			  struct jit_caller *caller)
{
	const struct luajit_process *process = state;

	if (frame->code != JIT_CODE_GENERATED &&
	    (!is_in_interpreter(process, frame->pc) || is_frame(process, sample, frame->sp)))
		return JIT_PASS;

	const uint64_t sp = find_frame(process, sample, frame->sp);

	if (!sp || !jit_stack_word(sample, sp + FRAME_RETURN, &caller->pc) ||
	    !jit_stack_word(sample, sp + FRAME_SAVED_FP, &caller->fp))
		return JIT_PASS;
	caller->sp = sp + FRAME_SIZE;
	return JIT_STEPPED;
}

static void name(void *state, struct jit_sample *sample)
{
	(void)state;
	(void)sample;
}

static const struct jit_reader reader = {
	.new_state = new_state, .free_state = free, .step = step, .name = name
};

const struct runtime runtime_luajit = { .owns_file = owns_file,
					.recognise = recognise,
					.jit = &reader };
