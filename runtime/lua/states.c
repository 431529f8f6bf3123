#include "runtime/lua/states.h"

enum {
	/* From a return address into the loop: its callee's frame, its own and its caller's. */
	WINDOW_WORDS = 56,
	/* A stack that fills a dump is searched for so far beyond the last loop. */
	LOOP_DISTANCE_LIMIT = 32 * 1024,
	STACK_SIZE_LIMIT = 4 * 1024 * 1024,
	CHUNK_SIZE = 512,
	LOWEST_OBJECT = 64 * 1024,
	ADDRESS_BITS = 48,
	PROBE_LIMIT = 2048,
	GUARD_LIMIT = 1024,
	/* The main state lies just before its global_State, and two states take more than this. */
	MAIN_STATE_DISTANCE = 224,
};

struct state_search {
	const struct lua_process *process;
	const struct held_thread *thread;
	address_list *states;
	struct runtime_capture *capture;
	struct map tried;
};

uint64_t lua_base_call(const struct lua_process *process, uint64_t state)
{
	return process->minor == 1 ? lua_word(process, state, LUA_STATE_BASE_CALL)
				   : state + lua_offset(process, LUA_STATE_BASE_CALL);
}

static bool is_running_state(const struct state_search *search, uint64_t state)
{
	const struct lua_process *process = search->process;

	if (lua_byte(process, state, LUA_OBJECT_TYPE) != LUA_TYPE_THREAD)
		return false;

	const uint64_t stack = lua_word(process, state, LUA_STATE_STACK);
	const uint64_t jump = lua_word(process, state, LUA_STATE_ERROR_JUMP);
	const uint64_t base = lua_base_call(process, state);

	if (jump ? jump - search->thread->sp >= STACK_SIZE_LIMIT
		 : lua_byte(process, state, LUA_STATE_STATUS) ||
			    lua_word(process, state, LUA_STATE_CALL) == base)
		return false;
	return stack && stack < lua_word(process, state, LUA_STATE_STACK_LAST) &&
	       lua_word(process, base, LUA_CALL_FUNCTION) == stack;
}

/* Each struct lua_longjmp begins with a pointer to the next one out. */
static void add_guards(const struct state_search *search, uint64_t state)
{
	const struct lua_process *process = search->process;
	struct runtime_guard guard = {
		.address = lua_word(process, state, LUA_STATE_ERROR_JUMP) ?: UINT64_MAX,
		.state = state,
		.is_coroutine =
			lua_word(process, state, LUA_STATE_GLOBAL) - state >= MAIN_STATE_DISTANCE,
	};

	for (uint64_t last = 0;
	     guard.address > last && search->capture->guards.count < GUARD_LIMIT;) {
		vector_push(&search->capture->guards, guard);
		last = guard.address;
		if (last != UINT64_MAX)
			guard.address = snapshot_word(process->memory, last);
	}
}

static void try_word(struct state_search *search, uint64_t word)
{
	const struct lua_process *process = search->process;

	if (word % process->memory->word_size || word < LOWEST_OBJECT || word >> ADDRESS_BITS ||
	    word - search->thread->sp < search->thread->stack_size ||
	    lua_span_has(process, process->layout->text, word) ||
	    search->tried.count >= PROBE_LIMIT || map_add(&search->tried, word, 1) > 1)
		return;

	const bool is_state = is_running_state(search, word);

	if (lua_recover(process) && is_state) {
		vector_push(search->states, word);
		add_guards(search, word);
	}
}

/* The bits that may hold a signature may also be part of the address. */
static bool is_in_loop(const struct lua_process *process, uint64_t address)
{
	const struct lua_layout *layout = process->layout;

	return ((address - process->bias - layout->loop.start) & ~layout->arch->pointer_mask) <
	       layout->loop.size;
}

static bool runs_loop(const struct lua_process *process, const struct registers *registers)
{
	const struct arch *arch = process->layout->arch;

	return (registers_has(registers, arch->pc) &&
		is_in_loop(process, registers->value[arch->pc])) ||
	       (registers_has(registers, arch->link) &&
		is_in_loop(process, registers->value[arch->link]));
}

void lua_find_states(const struct lua_process *process, const struct held_thread *thread,
		     address_list *states, struct runtime_capture *capture)
{
	struct state_search search = {
		.process = process, .thread = thread, .states = states, .capture = capture
	};
	const unsigned word_size = process->memory->word_size;
	const bool may_be_deeper = thread->stack_size >= LOOP_DISTANCE_LIMIT;
	unsigned window = runs_loop(process, &thread->registers) ? WINDOW_WORDS : 0;
	uint64_t end = MIN(thread->stack_size, STACK_SIZE_LIMIT);
	uint8_t chunk[CHUNK_SIZE];

	for (uint64_t done = 0, size; done < end; done += size) {
		size = CHUNK_SIZE - (thread->sp + done) % CHUNK_SIZE;
		if (!snapshot_copy(process->memory, thread->sp + done, chunk, (size_t)size))
			break;
		for (struct cursor words = cursor_over(chunk, (size_t)size); cursor_left(&words);) {
			const uint64_t word = cursor_word(&words, word_size);

			if (is_in_loop(process, word)) {
				window = WINDOW_WORDS;
				if (may_be_deeper && done < STACK_SIZE_LIMIT)
					end = MAX(end, done + LOOP_DISTANCE_LIMIT);
			} else if (window) {
				window--;
				try_word(&search, word);
			}
		}
	}
	lua_recover(process);
	map_fini(&search.tried);
}
