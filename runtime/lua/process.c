#include "runtime/lua/process.h"

enum {
	STRING_LENGTH_LIMIT = 512,
	COMPARED_LENGTH_LIMIT = 16,
};

/* False if it is no string. */
static bool find_length(const struct lua_process *process, uint64_t string, uint64_t *length)
{
	const uint8_t type = string ? lua_byte(process, string, LUA_OBJECT_TYPE) : 0;

	if ((type & LUA_TYPE_MASK) != LUA_TYPE_STRING)
		return false;
	*length = process->minor > 1 && type == LUA_TYPE_STRING
			  ? lua_byte(process, string, LUA_STRING_SHORT_LENGTH)
			  : lua_word(process, string, LUA_STRING_LENGTH);
	return true;
}

bool lua_append_string(const struct lua_process *process, uint64_t string, struct buffer *text)
{
	const uint64_t data = string + lua_offset(process, LUA_STRING_DATA);
	uint64_t length;

	if (!find_length(process, string, &length))
		return false;

	const bool is_whole = length <= STRING_LENGTH_LIMIT;
	const size_t size = (size_t)MIN(length, STRING_LENGTH_LIMIT);
	char *into = (char *)buffer_reserve(text, size + 1);

	/* Every string ends in a zero. */
	if (!snapshot_copy(process->memory, data, into, size + 1) || (is_whole && into[size]))
		return false;
	text->size += strnlen(into, size);
	if (!is_whole)
		buffer_append_text(text, "...");
	return true;
}

bool lua_string_is(const struct lua_process *process, uint64_t string, const char *text)
{
	char found[COMPARED_LENGTH_LIMIT];
	uint64_t length;

	return find_length(process, string, &length) && length == strlen(text) &&
	       length <= sizeof found &&
	       snapshot_copy(process->memory, string + lua_offset(process, LUA_STRING_DATA), found,
			     (size_t)length) &&
	       memcmp(found, text, (size_t)length) == 0;
}
