/* What a Lua function's prototype tells: its file, its lines, and the names of its variables. */
#pragma once

#include "runtime/lua/process.h"

enum {
	LUA_INSTRUCTION_SIZE = 4
};

struct lua_proto {
	uint64_t address;
	uint64_t code;
	uint32_t code_count;
	uint32_t first_line; /* 0 for a main chunk */
};

/* False if there is none at that address. */
bool lua_proto_read(const struct lua_process *process, uint64_t address, struct lua_proto *proto);

/* Whether a program counter, which points after the current instruction, can be this one's. */
static inline bool lua_proto_has_pc(const struct lua_proto *proto, uint64_t pc)
{
	return pc - proto->code <= (uint64_t)proto->code_count * LUA_INSTRUCTION_SIZE &&
	       pc % LUA_INSTRUCTION_SIZE == 0;
}

/* The line of an instruction, or 0 if the function was stripped. */
uint32_t lua_proto_line(const struct lua_process *process, const struct lua_proto *proto,
			uint32_t index);

/* Its path, or the name that Lua's messages give a chunk from elsewhere. */
bool lua_proto_append_source(const struct lua_process *process, const struct lua_proto *proto,
			     struct buffer *text);

/* Each of these returns a TString, or 0. */
uint64_t lua_proto_constant(const struct lua_process *process, const struct lua_proto *proto,
			    uint32_t number);
uint64_t lua_proto_upvalue_name(const struct lua_process *process, const struct lua_proto *proto,
				uint32_t number);
uint64_t lua_proto_local_name(const struct lua_process *process, const struct lua_proto *proto,
			      uint32_t slot, uint32_t index);
