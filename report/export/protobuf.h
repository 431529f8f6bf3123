/* Appends the fields of a Protocol Buffers message. */
#pragma once

#include "base/buffer.h"

enum wire_type {
	WIRE_VARINT = 0,
	WIRE_BYTES = 2,
};

/* 0 is every number's default, and so is left out. */
static inline void protobuf_number(struct buffer *message, unsigned field, uint64_t value)
{
	if (!value)
		return;
	buffer_append_varint(message, field << 3 | WIRE_VARINT);
	buffer_append_varint(message, value);
}

/* Moves a nested message, or packed numbers, into a field. That leaves `part` empty. */
static inline void protobuf_move(struct buffer *message, unsigned field, struct buffer *part)
{
	buffer_append_varint(message, field << 3 | WIRE_BYTES);
	buffer_append_varint(message, part->size);
	buffer_append(message, part->bytes, part->size);
	buffer_clear(part);
}
