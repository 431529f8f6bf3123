#include "runtime/hotspot/interpreter.h"

#include "base/text.h"
#include "runtime/hotspot/jvm.h"

enum {
	INTERPRETER_SIZE_LIMIT = 4 * 1024 * 1024,
	SLACK_LIMIT = 256,
	CODELET_LIMIT = 1024,
	SCANNED_SIZE_LIMIT = 4096,
	BUILDING_SIZE = 256, /* bounds the code that fills a frame once fp is set */
};

/* In words from fp, on every architecture. */
enum slot {
	SLOT_RETURN = 1,
	SLOT_LINK = 0,
	SLOT_SENDER_SP = -1,
	SLOT_LAST_SP = -2, /* 0 unless it is calling a method */
	SLOT_METHOD = -3,
};

static enum codelet_kind kind_of(const char *description)
{
	if (text_starts_with(description, "method entry point"))
		return CODELET_ENTRY;
	return strstr(description, "invoke") || strstr(description, "return entry") ||
			       strstr(description, "deoptimization entry")
		       ? CODELET_CALL
		       : CODELET_OTHER;
}

static uint64_t find_frame_setting(struct jvm *jvm, uint64_t start, size_t size)
{
	const struct code *setting = &jvm->sample->arch->hotspot->sets_frame;
	uint8_t *bytes = buffer_reserve(&jvm->code_bytes, size);

	snapshot_copy(jvm->sample->memory, start, bytes, size);

	const uint8_t *found = memmem(bytes, size, setting->bytes, setting->size);

	return found ? start + (size_t)(found - bytes) + setting->size : 0;
}

bool interpreter_read(struct jvm *jvm)
{
	struct interpreter *interpreter = &jvm->interpreter;
	const uint64_t queue = jvm_field(jvm, 0, VM_INTERPRETER);
	const uint64_t start = jvm_field(jvm, queue, QUEUE_BUFFER);
	const uint64_t end = start + MIN(jvm_field(jvm, queue, QUEUE_END), INTERPRETER_SIZE_LIMIT);
	char description[48];

	/* The room that is left over is given back when all has been generated. */
	if (start + jvm_field(jvm, queue, QUEUE_LIMIT) - end > SLACK_LIMIT)
		return false;
	interpreter->code = (struct span){ start, end };
	interpreter->codelets.count = 0;
	for (uint64_t at = start; at < end && interpreter->codelets.count < CODELET_LIMIT;) {
		struct codelet codelet = { .end = MIN(at + jvm_field(jvm, at, CODELET_SIZE), end) };

		if (codelet.end <= at)
			return false;
		hotspot_read_text(jvm->sample->memory, jvm_field(jvm, at, CODELET_DESCRIPTION),
				  description, sizeof description);
		codelet.kind = kind_of(description);
		if (codelet.kind == CODELET_ENTRY)
			codelet.frame_set_at =
				find_frame_setting(jvm, at, (size_t)(codelet.end - at));
		vector_push(&interpreter->codelets, codelet);
		at = codelet.end;
	}
	return interpreter->codelets.count && !jvm->sample->memory->failed;
}

static const struct codelet *codelet_at(const struct interpreter *interpreter, uint64_t pc)
{
	size_t low = 0, high = interpreter->codelets.count - 1;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (interpreter->codelets.items[middle].end <= pc)
			low = middle + 1;
		else
			high = middle;
	}
	return &interpreter->codelets.items[low];
}

static uint64_t slot_address(const struct jit_frame *frame, int slot)
{
	return frame->fp + (uint64_t)((int64_t)slot * HOTSPOT_WORD);
}

static bool read_slot(const struct jvm *jvm, const struct jit_frame *frame, int slot,
		      uint64_t *word)
{
	return jit_stack_word(jvm->sample, slot_address(frame, slot), word);
}

/* 0 in a frame that has made a call, after which the register may hold anything. */
static uint64_t live_register(const struct jvm *jvm, const struct jit_frame *frame, unsigned number)
{
	const struct registers *registers = jvm->sample->stepped;

	return !frame->is_return && registers_has(registers, number) ? registers->value[number] : 0;
}

/* Such a frame is found by fp, so its sp need not be exact. */
static bool has_frame_pointer(const struct jvm *jvm, uint64_t pc)
{
	return span_contains(jvm->interpreter.code, pc) || pc == jvm->call_stub_return;
}

bool interpreter_find_entrant(struct jvm *jvm, const struct jit_frame *frame, bool has_sender_sp,
			      struct jit_caller *caller)
{
	const struct arch *arch = jvm->sample->arch;

	*caller = (struct jit_caller){ .sp = frame->sp + HOTSPOT_WORD, .fp = frame->fp };
	if (arch->has_link_register || !jit_stack_word(jvm->sample, frame->sp, &caller->pc) ||
	    !code_cache_contains(&jvm->code, caller->pc))
		caller->pc = jit_code_address(
			jvm->sample, live_register(jvm, frame, arch->hotspot->return_address));
	if (has_frame_pointer(jvm, caller->pc))
		return true;
	caller->sp = live_register(jvm, frame, jvm_sender_sp(jvm)->number);
	return has_sender_sp && caller->sp >= frame->sp;
}

/* The interpreter extends a compiled caller's frame, and remembers that one's own sp. */
static bool follow_link(const struct jvm *jvm, const struct jit_frame *frame,
			struct jit_caller *caller)
{
	if (!read_slot(jvm, frame, SLOT_RETURN, &caller->pc) ||
	    !read_slot(jvm, frame, SLOT_LINK, &caller->fp))
		return false;
	caller->pc = jit_code_address(jvm->sample, caller->pc);
	caller->sp = slot_address(frame, SLOT_RETURN + 1);
	if (has_frame_pointer(jvm, caller->pc))
		return true;
	if (frame->sp == frame->fp)
		return (caller->sp = live_register(jvm, frame, jvm_sender_sp(jvm)->number));
	return read_slot(jvm, frame, SLOT_SENDER_SP, &caller->sp);
}

static bool is_compiled_code(const struct jvm *jvm, uint64_t word)
{
	word = jit_code_address(jvm->sample, word);
	return code_cache_contains(&jvm->code, word) && !span_contains(jvm->interpreter.code, word);
}

/*
 * A method that has removed its frame leaves fp as its caller had it. Compiled code need not set
 * fp, which then is that of some frame further out.
 */
static bool may_skip_compiled_frame(const struct jvm *jvm, const struct jit_frame *frame)
{
	uint64_t word;

	if (frame->fp - frame->sp > SCANNED_SIZE_LIMIT)
		return true;
	for (unsigned number = 0; number < REGISTER_LIMIT; number++)
		if (is_compiled_code(jvm, live_register(jvm, frame, number)))
			return true;
	for (uint64_t at = frame->sp; at < frame->fp; at += HOTSPOT_WORD)
		if (!jit_stack_word(jvm->sample, at, &word) || is_compiled_code(jvm, word))
			return true;
	return false;
}

/* False if fp points at no such frame. A method that is not proven only leaves it unnamed. */
static bool name_frame(struct jvm *jvm, struct jit_frame *frame)
{
	const struct hotspot_traits *traits = jvm->sample->arch->hotspot;
	uint64_t address, bytecode;

	if (!read_slot(jvm, frame, SLOT_METHOD, &address) ||
	    !read_slot(jvm, frame, traits->bytecode_slot, &bytecode))
		return false;

	struct java_method *method = methods_find(jvm, address);

	frame->role = JIT_FUNCTION;
	if (!method)
		return frame->is_return;
	/* The slot is brought up to date only for a call. */
	if (live_register(jvm, frame, traits->bytecode) - method->code < method->code_size)
		bytecode = live_register(jvm, frame, traits->bytecode);
	if (method->code_size && bytecode - method->code >= method->code_size)
		return false;
	frame->place = java_method_place(jvm, method, (uint32_t)(bytecode - method->code), 0);
	return true;
}

bool interpreter_step(struct jvm *jvm, struct jit_frame *frame, struct jit_caller *caller)
{
	const struct codelet *codelet = codelet_at(&jvm->interpreter, frame->pc);
	const int last_slot = (int)jvm->sample->arch->hotspot->bytecode_slot;
	uint64_t last_sp;

	frame->role = JIT_HIDDEN;
	if (codelet->kind == CODELET_ENTRY && frame->pc < (codelet->frame_set_at ?: codelet->end))
		return interpreter_find_entrant(jvm, frame, true, caller);
	if (frame->fp < frame->sp)
		return false;
	if (slot_address(frame, last_slot) < frame->sp)
		return codelet->kind == CODELET_ENTRY &&
		       frame->pc - codelet->frame_set_at < BUILDING_SIZE &&
		       follow_link(jvm, frame, caller);
	if (!read_slot(jvm, frame, SLOT_LAST_SP, &last_sp) ||
	    (last_sp && codelet->kind != CODELET_CALL && may_skip_compiled_frame(jvm, frame)))
		return false;
	return name_frame(jvm, frame) && follow_link(jvm, frame, caller);
}
