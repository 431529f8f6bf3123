/* The CallInfo records of one lua_State, checked, and the same for every version. */
#pragma once

#include "runtime/lua/proto.h"

struct lua_call {
	uint64_t record;
	uint64_t slot;	     /* where the function is on Lua's stack */
	uint64_t function;   /* the pointer in that value */
	uint64_t c_function; /* 0 for a Lua function, which has the next two */
	struct lua_proto proto;
	uint32_t index; /* of its current instruction */
	bool has_begun;

	bool is_direct; /* a call instruction of the next one out made it, so they share a loop */
	bool is_tail;	/* it has replaced the function that was called */
	bool runs_hook;
	bool runs_finalizer;
};

typedef VECTOR(struct lua_call) lua_call_list;

/* Replaces the list, innermost first. False on any doubt. */
bool lua_read_calls(const struct lua_process *process, const struct held_thread *thread,
		    uint64_t state, lua_call_list *calls);
