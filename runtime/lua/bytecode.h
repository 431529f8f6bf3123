/*
 * Lua's functions have no names. Like Lua's own tracebacks, this takes one from the instruction
 * that made the call: the variable or field that the function came from, or the operator.
 */
#pragma once

#include "runtime/lua/proto.h"

/* Whether the instruction is a plain or tail call, and then of the function in which slot. */
bool lua_bytecode_is_call(const struct lua_process *process, const struct lua_proto *proto,
			  uint32_t index, uint32_t *slot);

/* False if the instruction gives no name. */
bool lua_bytecode_append_callee(const struct lua_process *process, const struct lua_proto *proto,
				uint32_t index, struct buffer *text);
