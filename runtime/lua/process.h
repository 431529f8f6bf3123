/* A Lua process while one of its threads is held: what the parts of the reader share. */
#pragma once

#include "runtime/lua/layout.h"
#include "runtime/runtime.h"

/* The low bits of a tag. From 5.3, the next two tell variants apart. */
enum lua_type {
	LUA_TYPE_STRING = 4,
	LUA_TYPE_TABLE = 5,
	LUA_TYPE_FUNCTION = 6,
	LUA_TYPE_THREAD = 8,
	LUA_TYPE_MASK = 15,
};

struct lua_process {
	const struct lua_layout *layout;
	unsigned minor;
	uint64_t bias; /* of the interpreter's file */
	struct snapshot *memory;
	struct runtime_memo *memo;
};

static inline uint64_t lua_offset(const struct lua_process *process, enum lua_field field)
{
	return process->layout->offsets[field];
}

static inline uint64_t lua_word(const struct lua_process *process, uint64_t object,
				enum lua_field field)
{
	return snapshot_word(process->memory, object + lua_offset(process, field));
}

static inline uint32_t lua_int(const struct lua_process *process, uint64_t object,
			       enum lua_field field)
{
	return (uint32_t)snapshot_number(process->memory, object + lua_offset(process, field), 4);
}

static inline uint8_t lua_byte(const struct lua_process *process, uint64_t object,
			       enum lua_field field)
{
	return (uint8_t)snapshot_number(process->memory, object + lua_offset(process, field), 1);
}

/* The pointer that a TValue holds, or 0 if it has another type. */
static inline uint64_t lua_value(const struct lua_process *process, uint64_t value,
				 enum lua_type type)
{
	return (lua_byte(process, value, LUA_VALUE_TYPE) & LUA_TYPE_MASK) == type
		       ? snapshot_word(process->memory, value)
		       : 0;
}

static inline bool lua_span_has(const struct lua_process *process, struct lua_span span,
				uint64_t address)
{
	return address - process->bias - span.start < span.size;
}

/* Ends reads that were allowed to fail, and returns whether none did. */
static inline bool lua_recover(const struct lua_process *process)
{
	const bool has_failed = process->memory->failed;

	process->memory->failed = false;
	return !has_failed;
}

/* Appends a TString's text, shortened if it is very long. False if it is no string. */
bool lua_append_string(const struct lua_process *process, uint64_t string, struct buffer *text);

bool lua_string_is(const struct lua_process *process, uint64_t string, const char *text);
