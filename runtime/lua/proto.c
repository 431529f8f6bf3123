#include "runtime/lua/proto.h"

#include <ctype.h>

enum {
	TYPE_PROTO = 9, /* one more in 5.4 */
	/* In 5.4 lines are steps of a byte, from anchors that are at most so far apart. */
	ANCHOR_DISTANCE = 129,
	ANCHOR_SIZE = 8,
	LOCAL_LIMIT = 32 * 1024,
};

bool lua_proto_read(const struct lua_process *process, uint64_t address, struct lua_proto *proto)
{
	if (lua_byte(process, address, LUA_OBJECT_TYPE) != TYPE_PROTO + (process->minor == 4))
		return false;
	*proto = (struct lua_proto){
		.address = address,
		.code = lua_word(process, address, LUA_PROTO_CODE),
		.code_count = lua_int(process, address, LUA_PROTO_CODE_COUNT),
		.first_line = lua_int(process, address, LUA_PROTO_FIRST_LINE),
	};
	return proto->code && proto->code_count;
}

static uint32_t int_at(const struct lua_process *process, uint64_t address)
{
	return (uint32_t)snapshot_number(process->memory, address, sizeof(uint32_t));
}

static uint32_t sum_line_steps(const struct lua_process *process, const struct lua_proto *proto,
			       uint64_t steps, uint32_t index)
{
	const uint64_t anchors = lua_word(process, proto->address, LUA_PROTO_ANCHORS);
	uint32_t low = 0, high = lua_int(process, proto->address, LUA_PROTO_ANCHOR_COUNT);
	uint32_t line = proto->first_line, first = 0;
	uint8_t bytes[ANCHOR_DISTANCE];

	while (low < high) {
		const uint32_t middle = low + (high - low) / 2;
		const uint64_t anchor = anchors + (uint64_t)middle * ANCHOR_SIZE;

		if (int_at(process, anchor) <= index) {
			first = int_at(process, anchor) + 1;
			line = int_at(process, anchor + sizeof(uint32_t));
			low = middle + 1;
		} else {
			high = middle;
		}
	}

	const uint32_t count = index + 1 - first;

	if (count > sizeof bytes || !snapshot_copy(process->memory, steps + first, bytes, count))
		return 0;
	for (uint32_t i = 0; i < count; i++)
		line += (uint32_t)(bytes[i] ^ 0x80) - 0x80;
	return line;
}

uint32_t lua_proto_line(const struct lua_process *process, const struct lua_proto *proto,
			uint32_t index)
{
	const uint64_t lines = lua_word(process, proto->address, LUA_PROTO_LINES);

	if (index >= lua_int(process, proto->address, LUA_PROTO_LINE_COUNT))
		return 0;
	return process->minor == 4 ? sum_line_steps(process, proto, lines, index)
				   : int_at(process, lines + (uint64_t)index * sizeof(uint32_t));
}

/* No statement can be written with only these characters. */
static bool is_file_name(const char *name)
{
	while (isalnum((unsigned char)*name) || (*name && strchr("_./-", *name)))
		name++;
	return !*name;
}

bool lua_proto_append_source(const struct lua_process *process, const struct lua_proto *proto,
			     struct buffer *text)
{
	const uint64_t source = lua_word(process, proto->address, LUA_PROTO_SOURCE);
	const size_t start = text->size;

	if (!source) {
		buffer_append_text(text, "?");
		return true;
	}
	if (!lua_append_string(process, source, text))
		return false;

	char *name = buffer_text(text) + start;

	if (*name == '@' || *name == '=') {
		memmove(name, name + 1, --text->size - start);
		return true;
	}

	/* A chunk that was given no name goes by its own text, which can hold secrets. */
	AUTO_FREE char *file = is_file_name(name) ? xstrdup(name) : NULL;

	text->size = start;
	if (file)
		buffer_printf(text, "[string \"%s\"]", file);
	else
		buffer_append_text(text, "[string]");
	return true;
}

uint64_t lua_proto_constant(const struct lua_process *process, const struct lua_proto *proto,
			    uint32_t number)
{
	if (number >= lua_int(process, proto->address, LUA_PROTO_CONSTANT_COUNT))
		return 0;
	return lua_value(process,
			 lua_word(process, proto->address, LUA_PROTO_CONSTANTS) +
				 number * lua_offset(process, LUA_VALUE_SIZE),
			 LUA_TYPE_STRING);
}

uint64_t lua_proto_upvalue_name(const struct lua_process *process, const struct lua_proto *proto,
				uint32_t number)
{
	const uint64_t size = (uint64_t)process->memory->word_size * (process->minor == 1 ? 1 : 2);

	if (number >= lua_int(process, proto->address, LUA_PROTO_UPVALUE_COUNT))
		return 0;
	return snapshot_word(process->memory,
			     lua_word(process, proto->address, LUA_PROTO_UPVALUES) + number * size);
}

/* A LocVar is a name and two indexes. Those that are live have the slots, in their order. */
uint64_t lua_proto_local_name(const struct lua_process *process, const struct lua_proto *proto,
			      uint32_t slot, uint32_t index)
{
	const unsigned word = process->memory->word_size;
	const uint32_t count = lua_int(process, proto->address, LUA_PROTO_LOCAL_COUNT);
	uint64_t local = lua_word(process, proto->address, LUA_PROTO_LOCALS);

	for (uint32_t i = 0; i < MIN(count, LOCAL_LIMIT) && int_at(process, local + word) <= index;
	     i++, local += word + 2 * sizeof(uint32_t))
		if (index < int_at(process, local + word + sizeof(uint32_t)) && !slot--)
			return snapshot_word(process->memory, local);
	return 0;
}
