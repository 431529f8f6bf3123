#include "runtime/lua/calls.h"

#include "runtime/lua/bytecode.h"
#include "runtime/lua/states.h"

enum {
	TAG_MASK = 0x3f,
	TAG_LIGHT_C_FUNCTION = LUA_TYPE_FUNCTION | 1 << 4,
	TAG_C_CLOSURE = LUA_TYPE_FUNCTION | 2 << 4,

	/* In CallInfo.callstatus. */
	STATUS_KIND = 1 << 1, /* set for Lua in 5.3, and for C in 5.4 */
	STATUS_HOOKED_5_3 = 1 << 2,
	STATUS_HOOKED_5_4 = 1 << 3,
	STATUS_TAIL = 1 << 5,
	STATUS_FINALIZER_5_4 = 1 << 7,
	STATUS_FINALIZER_5_3 = 1 << 8,

	/* So many of the innermost may be half made or half gone; two in a tail call of 5.1. */
	CHANGING_LIMIT = 2,
	RESULT_LIMIT = 8,
	SPILLED_WORDS = 24, /* in the frames of a small helper and the loop */
};

static void set_pc(struct lua_call *call, uint64_t pc)
{
	call->has_begun = pc != call->proto.code;
	call->index = (uint32_t)((pc - call->proto.code) / LUA_INSTRUCTION_SIZE) - call->has_begun;
}

/* False if the record has another kind of function than its slot. */
static bool read_status(const struct lua_process *process, struct lua_call *call, bool is_c)
{
	if (process->minor == 1) {
		call->is_tail = !is_c && lua_int(process, call->record, LUA_CALL_TAIL_CALLS);
		return true;
	}

	const uint64_t status = snapshot_number(
		process->memory, call->record + lua_offset(process, LUA_CALL_STATUS), 2);
	const bool is_5_4 = process->minor == 4;

	call->is_tail = status & STATUS_TAIL;
	call->runs_hook = status & (is_5_4 ? STATUS_HOOKED_5_4 : STATUS_HOOKED_5_3);
	call->runs_finalizer = status & (is_5_4 ? STATUS_FINALIZER_5_4 : STATUS_FINALIZER_5_3);
	return (bool)(status & STATUS_KIND) == (is_c == is_5_4);
}

static bool read_function(const struct lua_process *process, struct lua_call *call)
{
	const uint8_t tag = lua_byte(process, call->slot, LUA_VALUE_TYPE) & TAG_MASK;
	const uint64_t function = lua_value(process, call->slot, LUA_TYPE_FUNCTION);

	call->function = function;
	if (tag == TAG_LIGHT_C_FUNCTION) {
		call->c_function = function;
		return function && read_status(process, call, true);
	}
	if (!function || lua_byte(process, function, LUA_OBJECT_TYPE) != tag)
		return false;

	const uint64_t body = lua_word(process, function, LUA_CLOSURE_BODY);
	const bool is_c = process->minor == 1 ? lua_byte(process, function, LUA_CLOSURE_IS_C)
					      : tag == TAG_C_CLOSURE;

	call->c_function = is_c ? body : 0;
	return body && read_status(process, call, is_c) &&
	       (is_c || lua_proto_read(process, body, &call->proto));
}

/* A return copies the results over the function before it ends the call. */
static bool holds_result(const struct lua_process *process, uint64_t state,
			 const struct lua_call *call)
{
	const uint64_t size = lua_offset(process, LUA_VALUE_SIZE);
	uint64_t slot = lua_word(process, state, LUA_STATE_TOP) - size;

	for (unsigned i = 0; i < RESULT_LIMIT && slot > call->slot; i++, slot -= size)
		if (lua_value(process, slot, LUA_TYPE_FUNCTION) == call->function)
			return true;
	return false;
}

static bool read_call(const struct lua_process *process, uint64_t state, struct lua_call *call)
{
	const bool is_innermost = call->record == lua_word(process, state, LUA_STATE_CALL);

	call->slot = lua_word(process, call->record, LUA_CALL_FUNCTION);
	if (call->slot <= lua_word(process, state, LUA_STATE_STACK) ||
	    !read_function(process, call))
		return false;
	if (call->c_function)
		return !is_innermost || !holds_result(process, state, call);

	uint64_t pc = lua_word(process, call->record, LUA_CALL_PC);

	/* 5.1 copies it into the record only as it calls, and back just after the return. */
	if (process->minor == 1 && is_innermost)
		pc = lua_word(process, state, LUA_STATE_PC);
	set_pc(call, pc);
	return lua_proto_has_pc(&call->proto, pc);
}

static bool take_pc(struct lua_call *call, uint64_t word)
{
	if (word == call->proto.code || !lua_proto_has_pc(&call->proto, word))
		return false;
	set_pc(call, word);
	return true;
}

/*
 * The loop stores its program counter only where it may call or fail. In between, that is in a
 * register which calls preserve, unless the loop or a helper has just put it on the stack.
 */
static void find_running_pc(const struct lua_process *process, const struct held_thread *thread,
			    struct lua_call *call)
{
	const struct registers *registers = &thread->registers;
	const unsigned word_size = process->memory->word_size;

	for (unsigned i = 0; i < REGISTER_LIMIT; i++)
		if ((process->layout->arch->callee_saved & REGISTER_BIT(i)) &&
		    registers_has(registers, i) && take_pc(call, registers->value[i]))
			return;
	for (uint64_t at = 0; at < MIN(SPILLED_WORDS * word_size, thread->stack_size);
	     at += word_size)
		if (take_pc(call, snapshot_word(process->memory, thread->sp + at)))
			return;
}

static bool is_direct(const struct lua_process *process, const struct lua_call *call,
		      const struct lua_call *caller)
{
	const uint64_t size = lua_offset(process, LUA_VALUE_SIZE);
	uint32_t slot;

	if (caller->c_function || !caller->has_begun ||
	    !lua_bytecode_is_call(process, &caller->proto, caller->index, &slot))
		return false;

	const uint64_t base = process->minor == 4
				      ? caller->slot + size
				      : lua_word(process, caller->record, LUA_CALL_BASE);
	const uint64_t moved = call->slot - (base + slot * size);

	if (!moved || process->minor != 4 || call->c_function ||
	    !lua_byte(process, call->proto.address, LUA_PROTO_IS_VARARG))
		return !moved;
	/* 5.4 copies such a function to above its arguments. */
	return moved == size * (lua_int(process, call->record, LUA_CALL_EXTRA_ARGUMENTS) + 1u +
				lua_byte(process, call->proto.address, LUA_PROTO_PARAMETER_COUNT));
}

static uint64_t previous_record(const struct lua_process *process, uint64_t record)
{
	return process->minor == 1 ? record - lua_offset(process, LUA_CALL_SIZE)
				   : lua_word(process, record, LUA_CALL_PREVIOUS);
}

bool lua_read_calls(const struct lua_process *process, const struct held_thread *thread,
		    uint64_t state, lua_call_list *calls)
{
	const uint64_t base = lua_base_call(process, state);
	uint64_t record = lua_word(process, state, LUA_STATE_CALL);
	size_t depth = 0;

	calls->count = 0;
	for (; record != base; record = previous_record(process, record), depth++) {
		struct lua_call call = { .record = record };

		if (process->memory->failed || depth == CAPTURE_FRAME_LIMIT)
			return false;

		const bool is_sound = read_call(process, state, &call);

		if (lua_recover(process) && is_sound)
			vector_push(calls, call);
		else if (depth < CHANGING_LIMIT)
			calls->count = 0;
		else
			return false;
	}
	for (size_t i = 0; i + 1 < calls->count; i++)
		calls->items[i].is_direct =
			is_direct(process, &calls->items[i], &calls->items[i + 1]);
	if (calls->count && calls->count == depth && !calls->items[0].c_function)
		find_running_pc(process, thread, &calls->items[0]);
	return !process->memory->failed;
}
