#include "runtime/v8/objects.h"

#include "base/text.h"

enum {
	NO_TYPE = 0x10000,
	MAP_TYPE = 12,
	ARRAY_LENGTH = 8,
	ARRAY_DATA = 16,
	READ_SIZE_LIMIT = 16 * 1024 * 1024,

	STRING_LENGTH = 12,
	STRING_FIRST = 16,  /* its characters, or the string that has them or their first part */
	STRING_SECOND = 24, /* the second part, the start of a slice, or external characters */
	STRING_LENGTH_LIMIT = 4096,
	STRING_DEPTH_LIMIT = 32,

	/* In a string's type. */
	STRING_FORM_MASK = 7,
	STRING_IS_NARROW = 8,
	STRING_IS_UNCACHED = 16, /* only a C++ call tells where its external characters are */
};

enum string_form {
	STRING_SEQUENTIAL = 0,
	STRING_CONS = 1,
	STRING_EXTERNAL = 2,
	STRING_SLICED = 3,
	STRING_THIN = 5,
};

/* Many reads only test a guess, so one failure must not fail the next. */
uint64_t v8_number(struct v8_memory *memory, uint64_t address, size_t size)
{
	memory->sample->memory->failed = false;
	return snapshot_number(memory->sample->memory, address, size);
}

uint64_t v8_field(struct v8_memory *memory, uint64_t object, uint64_t offset)
{
	return v8_is_object(object) ? v8_number(memory, v8_address(object) + offset, V8_WORD) : 0;
}

/* Every map's map is its own map. A moved object has a bare address in place of its map. */
static uint32_t type_of(struct v8_memory *memory, uint64_t object)
{
	const uint64_t map = v8_field(memory, object, 0), meta = v8_field(memory, map, 0);

	if (!meta || v8_field(memory, meta, 0) != meta)
		return NO_TYPE;
	return (uint32_t)v8_number(memory, v8_address(map) + MAP_TYPE, sizeof(uint16_t));
}

bool v8_has_type(struct v8_memory *memory, uint64_t object, enum v8_constant type)
{
	return type_of(memory, object) == v8_constant(memory, type);
}

uint32_t v8_length(struct v8_memory *memory, uint64_t array)
{
	const uint64_t length = v8_field(memory, array, ARRAY_LENGTH);

	return v8_is_integer(length) && v8_integer(length) > 0 && type_of(memory, array) != NO_TYPE
		       ? (uint32_t)v8_integer(length)
		       : 0;
}

uint64_t v8_element(struct v8_memory *memory, uint64_t array, uint64_t index)
{
	return index < v8_length(memory, array)
		       ? v8_field(memory, array, ARRAY_DATA + index * V8_WORD)
		       : 0;
}

struct cursor v8_read(struct v8_memory *memory, uint64_t address, uint64_t size,
		      struct buffer *into)
{
	struct cursor bytes = cursor_over(NULL, 0);

	buffer_clear(into);
	if (size > MIN(memory->allowance, READ_SIZE_LIMIT)) {
		cursor_fail(&bytes);
		return bytes;
	}
	memory->allowance -= (size_t)size;
	bytes = cursor_over(buffer_reserve(into, (size_t)size), (size_t)size);
	if (size && !jit_read(memory->sample, address, into->bytes, (size_t)size))
		cursor_fail(&bytes);
	return bytes;
}

struct cursor v8_read_byte_array(struct v8_memory *memory, uint64_t array, struct buffer *into)
{
	const bool holds_bytes = v8_has_type(memory, array, V8_TYPE_BYTES) ||
				 v8_has_type(memory, array, V8_TYPE_TRUSTED_BYTES);

	return v8_read(memory, v8_address(array) + ARRAY_DATA,
		       holds_bytes ? v8_length(memory, array) : UINT64_MAX, into);
}

bool v8_is_string(struct v8_memory *memory, uint64_t object)
{
	return type_of(memory, object) < v8_constant(memory, V8_FIRST_NONSTRING_TYPE);
}

static uint32_t string_length(struct v8_memory *memory, uint64_t string)
{
	return (uint32_t)v8_number(memory, v8_address(string) + STRING_LENGTH, sizeof(uint32_t));
}

bool v8_find_characters(struct v8_memory *memory, uint64_t string, struct v8_characters *found)
{
	uint64_t skipped = 0;

	found->length = string_length(memory, string);
	for (unsigned depth = 0; depth < STRING_DEPTH_LIMIT; depth++) {
		if (!v8_is_string(memory, string) ||
		    skipped + found->length > string_length(memory, string))
			return false;

		const uint32_t type = type_of(memory, string);

		found->width = type & STRING_IS_NARROW ? 1 : 2;
		switch (type & STRING_FORM_MASK) {
		case STRING_SEQUENTIAL:
			found->address = v8_address(string) + STRING_FIRST + skipped * found->width;
			return true;
		case STRING_EXTERNAL:
			found->address =
				v8_field(memory, string, STRING_SECOND) + skipped * found->width;
			return !(type & STRING_IS_UNCACHED);
		case STRING_SLICED:
			skipped += (uint32_t)v8_integer(v8_field(memory, string, STRING_SECOND));
			break;
		case STRING_CONS:
		case STRING_THIN:
			break;
		default:
			return false;
		}
		string = v8_field(memory, string, STRING_FIRST);
	}
	return false;
}

typedef VECTOR(uint16_t) code_units;

static bool append_units(struct v8_memory *memory, uint64_t string, unsigned depth,
			 code_units *units)
{
	struct v8_characters flat;

	if (units->count >= STRING_LENGTH_LIMIT)
		return true;
	if (v8_find_characters(memory, string, &flat)) {
		for (uint64_t i = 0; i < flat.length && units->count < STRING_LENGTH_LIMIT; i++) {
			vector_push(units,
				    (uint16_t)v8_number(memory, flat.address + i * flat.width,
							flat.width));
			if (memory->sample->memory->failed)
				return false;
		}
		return true;
	}
	return depth < STRING_DEPTH_LIMIT && v8_is_string(memory, string) &&
	       (type_of(memory, string) & STRING_FORM_MASK) == STRING_CONS &&
	       append_units(memory, v8_field(memory, string, STRING_FIRST), depth + 1, units) &&
	       append_units(memory, v8_field(memory, string, STRING_SECOND), depth + 1, units);
}

bool v8_append_string(struct v8_memory *memory, uint64_t string, struct buffer *text)
{
	CLEANUP(vector_fini) code_units units = { 0 };
	const uint32_t length = string_length(memory, string);

	if (!append_units(memory, string, 0, &units) ||
	    units.count != MIN(length, STRING_LENGTH_LIMIT))
		return false;
	for (size_t i = 0; i < units.count; i++) {
		uint32_t character = units.items[i];

		if (character >> 10 == 0xd800 >> 10 && i + 1 < units.count &&
		    units.items[i + 1] >> 10 == 0xdc00 >> 10)
			character =
				0x10000 + ((character & 0x3ff) << 10) + (units.items[++i] & 0x3ff);
		text_append_character(text, character);
	}
	if (length > STRING_LENGTH_LIMIT)
		buffer_append_text(text, "...");
	return true;
}
