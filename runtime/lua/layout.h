/*
 * Where the fields of Lua's structures are. Lua does not describe them, and installs no header that
 * has them, so they are laid out here as a C compiler would, for the default configuration.
 */
#pragma once

#include "arch/arch.h"

/* One that a version lacks has the offset 0. */
enum lua_field {
	LUA_OBJECT_TYPE,

	LUA_STATE_STATUS,
	LUA_STATE_TOP,
	LUA_STATE_GLOBAL,
	LUA_STATE_CALL,
	LUA_STATE_PC, /* 5.1 keeps that of the innermost call here */
	LUA_STATE_STACK_LAST,
	LUA_STATE_STACK,
	LUA_STATE_BASE_CALL, /* a pointer in 5.1, and later the CallInfo itself */
	LUA_STATE_ERROR_JUMP,

	LUA_GLOBAL_REGISTRY,

	LUA_CALL_FUNCTION,
	LUA_CALL_PREVIOUS,
	LUA_CALL_BASE,
	LUA_CALL_PC,
	LUA_CALL_EXTRA_ARGUMENTS,
	LUA_CALL_STATUS,
	LUA_CALL_TAIL_CALLS,
	LUA_CALL_SIZE,

	LUA_CLOSURE_IS_C,
	LUA_CLOSURE_BODY, /* the C function or the Proto */

	LUA_PROTO_PARAMETER_COUNT,
	LUA_PROTO_IS_VARARG,
	LUA_PROTO_CONSTANTS,
	LUA_PROTO_CONSTANT_COUNT,
	LUA_PROTO_CODE,
	LUA_PROTO_CODE_COUNT,
	LUA_PROTO_CHILDREN,
	LUA_PROTO_LINES,
	LUA_PROTO_LINE_COUNT,
	LUA_PROTO_ANCHORS, /* abslineinfo */
	LUA_PROTO_ANCHOR_COUNT,
	LUA_PROTO_LOCALS,
	LUA_PROTO_LOCAL_COUNT,
	LUA_PROTO_UPVALUES,
	LUA_PROTO_UPVALUE_COUNT,
	LUA_PROTO_CAPTURE_COUNT, /* nups, which stripping leaves */
	LUA_PROTO_SOURCE,
	LUA_PROTO_FIRST_LINE,

	LUA_STRING_SHORT_LENGTH,
	LUA_STRING_LENGTH,
	LUA_STRING_DATA,

	LUA_TABLE_NODE_BITS,
	LUA_TABLE_NODES,

	LUA_NODE_KEY,
	LUA_NODE_KEY_TYPE,
	LUA_NODE_SIZE,

	LUA_VALUE_TYPE,
	LUA_VALUE_SIZE,

	LUA_FIELD_COUNT,
};

/* Of ELF addresses. */
struct lua_span {
	uint64_t start;
	uint64_t size;
};

struct lua_layout {
	const struct arch *arch;
	unsigned minor;
	uint16_t offsets[LUA_FIELD_COUNT];
	struct lua_span loop;
	struct lua_span text; /* the segment around it */
};

bool lua_layout_is_known(unsigned minor);

/* For a version that is known. It leaves the spans alone. */
void lua_layout_init(struct lua_layout *layout, unsigned minor, const struct arch *arch);
