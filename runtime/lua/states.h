/*
 * Finds the lua_States that a thread runs: the main one, and each coroutine that it has resumed.
 *
 * No variable lists them. But each call of the interpreter's loop saves a pointer to its state on
 * the native stack, and a state that runs under protection points back into that stack.
 */
#pragma once

#include "base/sorted.h"
#include "runtime/lua/process.h"

/* Fills an empty list, and the capture's guards. */
void lua_find_states(const struct lua_process *process, const struct held_thread *thread,
		     address_list *states, struct runtime_capture *capture);

/* The CallInfo at the bottom of a state's stack, which stands for no function. */
uint64_t lua_base_call(const struct lua_process *process, uint64_t state);
