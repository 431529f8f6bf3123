/* Growing bytes or text. All zero is an empty buffer. Appending may move `bytes`. */
#pragma once

#include "base/macros.h"

#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum {
	VARINT_MAX_SIZE = 10
};

struct buffer {
	uint8_t *bytes;
	size_t size;
	size_t capacity;
};

void buffer_fini(struct buffer *buffer);
void buffer_grow(struct buffer *buffer, size_t extra);
void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);
void buffer_vprintf(struct buffer *buffer, const char *format, va_list arguments) PRINTF_LIKE(2, 0);

/* Room for `extra` bytes after the content. The caller adds what it uses to `size`. */
static inline uint8_t *buffer_reserve(struct buffer *buffer, size_t extra)
{
	if (UNLIKELY(extra >= buffer->capacity - buffer->size))
		buffer_grow(buffer, extra);
	return buffer->bytes + buffer->size;
}

static inline void buffer_clear(struct buffer *buffer)
{
	buffer->size = 0;
}

static inline void buffer_append(struct buffer *buffer, const void *bytes, size_t size)
{
	if (size)
		memcpy(buffer_reserve(buffer, size), bytes, size);
	buffer->size += size;
}

static inline void buffer_append_byte(struct buffer *buffer, uint8_t byte)
{
	*buffer_reserve(buffer, 1) = byte;
	buffer->size++;
}

static inline void buffer_append_text(struct buffer *buffer, const char *text)
{
	buffer_append(buffer, text, strlen(text));
}

/* Unsigned LEB128. */
static inline void buffer_append_varint(struct buffer *buffer, uint64_t value)
{
	uint8_t *at = buffer_reserve(buffer, VARINT_MAX_SIZE);

	for (; value >= 0x80; value >>= 7)
		*at++ = (uint8_t)(value | 0x80);
	*at++ = (uint8_t)value;
	buffer->size = (size_t)(at - buffer->bytes);
}

/* `value - base`, modulo 2^64, as a zigzag varint: short when the two are near. */
static inline void buffer_append_delta(struct buffer *buffer, uint64_t value, uint64_t base)
{
	uint64_t difference = value - base;

	buffer_append_varint(buffer, (difference << 1) ^ (0 - (difference >> 63)));
}

/* The content as a C string, valid until the next change. */
static inline char *buffer_text(struct buffer *buffer)
{
	*buffer_reserve(buffer, 1) = 0;
	return (char *)buffer->bytes;
}
