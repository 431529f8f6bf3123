/* V8's tables from offsets in bytecode or machine code to positions in scripts. */
#pragma once

#include "runtime/v8/objects.h"

struct v8_position {
	uint32_t offset;   /* plus 1, since a function's entry is at -1 */
	int32_t character; /* or -1 */
	uint32_t inlining; /* plus 1 */
};

typedef VECTOR(struct v8_position) v8_positions;

/* From the bits of a SourcePosition. */
struct v8_position v8_position_decode(uint64_t bits);

/* Replaces `positions`, in order of offset. They are empty if the table is not one. */
void v8_positions_read(struct v8_memory *memory, uint64_t table, v8_positions *positions);
void v8_positions_of_bytecode(struct v8_memory *memory, uint64_t bytecode, v8_positions *positions);

/* Turns the positions of bytecode into those of its baseline code, or empties them. Returns the
 * size of that code's prologue. */
uint32_t v8_positions_to_baseline(struct v8_memory *memory, uint64_t bytecode, uint64_t code,
				  v8_positions *positions);

/* The character at an offset, or -1. */
int32_t v8_positions_find(const v8_positions *positions, int32_t offset);
