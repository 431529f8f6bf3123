/*
 * A checked reader over untrusted bytes. A read past the end yields zero, moves to the end and
 * sets `failed`, so a parser reads a whole record and checks once.
 */
#pragma once

#include "base/macros.h"

#include <endian.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct cursor {
	const uint8_t *at; /* never beyond `end` */
	const uint8_t *end;
	bool big_endian;
	bool failed;
};

/* Little-endian until `big_endian` is set. */
static inline struct cursor cursor_over(const void *bytes, size_t size)
{
	const uint8_t *start = bytes ? bytes : (const void *)"";

	return (struct cursor){ .at = start, .end = start + (bytes ? size : 0) };
}

static inline size_t cursor_left(const struct cursor *cursor)
{
	return (size_t)(cursor->end - cursor->at);
}

static inline void cursor_fail(struct cursor *cursor)
{
	cursor->failed = true;
	cursor->at = cursor->end;
}

/* The next `size` bytes, which live as long as the input, or NULL. */
static inline const uint8_t *cursor_bytes(struct cursor *cursor, uint64_t size)
{
	const uint8_t *bytes = cursor->at;

	if (UNLIKELY(size > cursor_left(cursor))) {
		cursor_fail(cursor);
		return NULL;
	}
	cursor->at += size;
	return bytes;
}

static inline void cursor_skip(struct cursor *cursor, uint64_t size)
{
	cursor_bytes(cursor, size);
}

/* A cursor over the next `size` bytes; both fail if there are fewer. */
static inline struct cursor cursor_take(struct cursor *cursor, uint64_t size)
{
	struct cursor part = cursor_over(cursor_bytes(cursor, size), (size_t)size);

	part.big_endian = cursor->big_endian;
	part.failed = cursor->failed;
	return part;
}

static inline void cursor_copy(struct cursor *cursor, void *into, size_t size)
{
	if (UNLIKELY(size > cursor_left(cursor))) {
		cursor_fail(cursor);
		memset(into, 0, size);
		return;
	}
	memcpy(into, cursor->at, size);
	cursor->at += size;
}

static inline uint8_t cursor_u8(struct cursor *cursor)
{
	uint8_t value;

	cursor_copy(cursor, &value, sizeof value);
	return value;
}

static inline uint16_t cursor_u16(struct cursor *cursor)
{
	uint16_t value;

	cursor_copy(cursor, &value, sizeof value);
	return cursor->big_endian ? be16toh(value) : le16toh(value);
}

static inline uint32_t cursor_u32(struct cursor *cursor)
{
	uint32_t value;

	cursor_copy(cursor, &value, sizeof value);
	return cursor->big_endian ? be32toh(value) : le32toh(value);
}

static inline uint64_t cursor_u64(struct cursor *cursor)
{
	uint64_t value;

	cursor_copy(cursor, &value, sizeof value);
	return cursor->big_endian ? be64toh(value) : le64toh(value);
}

/* A target word of 4 or 8 bytes. */
static inline uint64_t cursor_word(struct cursor *cursor, unsigned size)
{
	return size == 4 ? cursor_u32(cursor) : cursor_u64(cursor);
}

/* Unsigned LEB128, of at most ten bytes. */
static inline uint64_t cursor_varint(struct cursor *cursor)
{
	uint64_t value = 0;

	for (unsigned shift = 0; shift < 64 && cursor->at < cursor->end; shift += 7) {
		uint8_t byte = *cursor->at++;

		value |= (uint64_t)(byte & 0x7f) << shift;
		if (LIKELY(byte < 0x80))
			return value;
	}
	cursor_fail(cursor);
	return 0;
}

/* Signed LEB128. */
static inline int64_t cursor_signed_varint(struct cursor *cursor)
{
	const uint8_t *start = cursor->at;
	const uint64_t value = cursor_varint(cursor);
	const size_t bits = 7 * (size_t)(cursor->at - start);
	const uint64_t sign = bits && bits < 64 ? UINT64_C(1) << (bits - 1) : 0;

	return (int64_t)((value ^ sign) - sign);
}

/* Undoes buffer_append_delta(): the result is `base` plus a zigzag varint, modulo 2^64. */
static inline uint64_t cursor_delta(struct cursor *cursor, uint64_t base)
{
	uint64_t zigzag = cursor_varint(cursor);

	return base + ((zigzag >> 1) ^ (0 - (zigzag & 1)));
}

/* A NUL-terminated string inside the input, or "" if it has no end. */
static inline const char *cursor_string(struct cursor *cursor)
{
	const uint8_t *start = cursor->at;
	const uint8_t *nul = memchr(start, 0, cursor_left(cursor));

	if (!nul) {
		cursor_fail(cursor);
		return "";
	}
	cursor->at = nul + 1;
	return (const char *)start;
}
