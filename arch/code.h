/* Machine code as instruction decoders see it: a checked view, and what one instruction does. */
#pragma once

#include "base/cursor.h"

/* Bytes and where they belong: ELF addresses for a file, run-time addresses for JIT code. */
struct code {
	const uint8_t *bytes;
	size_t size;
	uint64_t address;
};

static inline bool code_contains(const struct code *code, uint64_t address)
{
	return address - code->address < code->size;
}

/* From `address` to the end of the view; a failed cursor if that is outside it. */
static inline struct cursor code_cursor(const struct code *code, uint64_t address)
{
	struct cursor cursor = cursor_over(code->bytes, code->size);

	cursor_skip(&cursor, address - code->address);
	return cursor;
}

enum flow {
	FLOW_NEXT,
	FLOW_CALL,
	FLOW_JUMP,
	FLOW_RETURN,
	FLOW_TRAP, /* never continues: an undefined instruction, a halt or a breakpoint */
};

struct instruction {
	uint8_t length;
	enum flow flow;
	bool conditional; /* the next instruction may run instead */
	bool has_target;  /* a direct call or jump */
	uint64_t target;  /* never carries the Thumb bit */
};
