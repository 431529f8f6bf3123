#include "runtime/v8/positions.h"

enum {
	POSITION_IS_EXTERNAL = 1, /* it is in V8's own source */
	CHARACTER_SHIFT = 1,
	CHARACTER_MASK = (1 << 30) - 1,
	INLINING_SHIFT = 31,
	POSITION_LIMIT = 1024 * 1024,
	LAST_PREFIX = 1, /* bytecodes 0 and 1 widen the operands of the next */
};

struct v8_position v8_position_decode(uint64_t bits)
{
	const int32_t character = (int32_t)(bits >> CHARACTER_SHIFT & CHARACTER_MASK) - 1;

	return (struct v8_position){ .character = bits & POSITION_IS_EXTERNAL ? -1 : character,
				     .inlining = (uint16_t)(bits >> INLINING_SHIFT) };
}

/* Pairs of zigzag differences. The sign of the first only marks a statement. */
void v8_positions_read(struct v8_memory *memory, uint64_t table, v8_positions *positions)
{
	CLEANUP(buffer_fini) struct buffer bytes = { 0 };
	struct cursor entries = v8_read_byte_array(memory, table, &bytes);
	uint64_t offset = 0, bits = 0;

	positions->count = 0;
	while (cursor_left(&entries)) {
		offset += (uint32_t)cursor_varint(&entries) >> 1;
		bits = cursor_delta(&entries, bits);
		if (entries.failed || offset > INT32_MAX || positions->count == POSITION_LIMIT) {
			positions->count = 0;
			return;
		}
		vector_push(positions, v8_position_decode(bits));
		vector_last(positions).offset = (uint32_t)offset;
	}
}

void v8_positions_of_bytecode(struct v8_memory *memory, uint64_t bytecode, v8_positions *positions)
{
	v8_positions_read(memory,
			  v8_field(memory, bytecode, memory->layout->version->bytecode_positions),
			  positions);
}

static void skip_bytecode(const struct v8_layout *layout, struct cursor *bytecodes)
{
	uint8_t opcode = cursor_u8(bytecodes), scale = 0;

	if (opcode <= LAST_PREFIX) {
		scale = opcode + 1;
		opcode = cursor_u8(bytecodes);
	}
	/* A size that is not known fails the cursor. */
	cursor_skip(bytecodes, (uint64_t)layout->bytecode_sizes[scale][opcode] - 1);
}

/* The code's table has the length of its prologue, and then that of each bytecode's code. */
uint32_t v8_positions_to_baseline(struct v8_memory *memory, uint64_t bytecode, uint64_t code,
				  v8_positions *positions)
{
	CLEANUP(buffer_fini) struct buffer table = { 0 };
	CLEANUP(buffer_fini) struct buffer bytes = { 0 };
	struct cursor lengths = v8_read_byte_array(
		memory, v8_field(memory, code, memory->layout->version->code_positions), &table);
	struct cursor bytecodes =
		v8_read(memory, v8_address(bytecode) + v8_constant(memory, V8_BYTECODE_DATA),
			v8_length(memory, bytecode), &bytes);
	const uint32_t prologue = (uint32_t)cursor_varint(&lengths);
	uint32_t pc = prologue;
	size_t next = positions->count && !positions->items[0].offset;

	while (cursor_left(&bytecodes)) {
		const size_t offset = (size_t)(bytecodes.at - bytes.bytes);

		for (; next < positions->count && positions->items[next].offset <= offset + 1;
		     next++)
			positions->items[next].offset = pc + 1;
		pc += (uint32_t)cursor_varint(&lengths);
		skip_bytecode(memory->layout, &bytecodes);
	}
	if (bytecodes.failed || lengths.failed || cursor_left(&lengths) || next < positions->count)
		positions->count = 0;
	return prologue;
}

int32_t v8_positions_find(const v8_positions *positions, int32_t offset)
{
	size_t low = 0, high = positions->count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (positions->items[middle].offset <= (int64_t)offset + 1)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? positions->items[low - 1].character : -1;
}
