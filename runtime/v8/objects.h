/*
 * Reads V8's objects. A value is a small integer in the upper half of a word, or the address of an
 * object plus 1, or plus 3 if the reference is weak. What cannot be read is zero, which is no
 * object.
 */
#pragma once

#include "base/cursor.h"
#include "runtime/jit.h"
#include "runtime/v8/layout.h"

struct v8_memory {
	const struct v8_layout *layout;
	struct jit_sample *sample;
	size_t allowance; /* for large reads; it bounds the work that a hostile process can cause */
};

/* Where the characters of a flat string are. */
struct v8_characters {
	uint64_t address;
	uint32_t length;
	uint8_t width;
};

static inline bool v8_is_object(uint64_t value)
{
	return value & 1;
}

static inline bool v8_is_integer(uint64_t value)
{
	return !(uint32_t)value;
}

static inline int32_t v8_integer(uint64_t value)
{
	return (int32_t)(value >> 32);
}

static inline uint64_t v8_address(uint64_t object)
{
	return object & ~(uint64_t)3;
}

static inline uint32_t v8_constant(const struct v8_memory *memory, enum v8_constant constant)
{
	return (uint32_t)memory->layout->constants[constant];
}

/* An unsigned integer of up to 8 bytes. */
uint64_t v8_number(struct v8_memory *memory, uint64_t address, size_t size);

uint64_t v8_field(struct v8_memory *memory, uint64_t object, uint64_t offset);

/* False too for an object that has been moved away. */
bool v8_has_type(struct v8_memory *memory, uint64_t object, enum v8_constant type);

/* Of any array of values. Zero beyond its end. */
uint32_t v8_length(struct v8_memory *memory, uint64_t array);
uint64_t v8_element(struct v8_memory *memory, uint64_t array, uint64_t index);

/* These replace what `into` holds, and give a cursor over it, which has failed if they did. */
struct cursor v8_read(struct v8_memory *memory, uint64_t address, uint64_t size,
		      struct buffer *into);
struct cursor v8_read_byte_array(struct v8_memory *memory, uint64_t array, struct buffer *into);

bool v8_is_string(struct v8_memory *memory, uint64_t object);
bool v8_find_characters(struct v8_memory *memory, uint64_t string, struct v8_characters *found);

/* Appends it as UTF-8, shortened if it is very long. */
bool v8_append_string(struct v8_memory *memory, uint64_t string, struct buffer *text);
