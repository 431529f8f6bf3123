#include "runtime/v8/translation.h"

enum {
	INTERPRETED_OPCODES = 2, /* the first ones */
	JAVASCRIPT_OPCODES = 4,	 /* those, and the frames of builtins */
	KEPT_OPERANDS = 3,
};

struct operation {
	uint8_t opcode;
	uint32_t operands[KEPT_OPERANDS];
};

/* An instruction may say that the next few are those at the same places in an earlier translation.
 */
struct translation {
	const struct v8_translation_format *format;
	struct cursor own, basis;
	uint32_t repeats;
};

/* The sign is the lowest bit. */
static int32_t as_signed(uint32_t operand)
{
	return operand & 1 ? -(int32_t)(operand >> 1) : (int32_t)(operand >> 1);
}

/* An opcode beyond the last is a short form of the last. */
static struct operation read_instruction(const struct v8_translation_format *format,
					 struct cursor *bytes)
{
	struct operation instruction = { .opcode = cursor_u8(bytes) };

	if (instruction.opcode >= format->opcode_count)
		return (struct operation){ format->opcode_count - 1,
					   { instruction.opcode - format->opcode_count } };
	for (size_t i = 0; i < format->operand_counts[instruction.opcode]; i++) {
		const uint32_t operand = (uint32_t)cursor_varint(bytes);

		if (i < KEPT_OPERANDS)
			instruction.operands[i] = operand;
	}
	return instruction;
}

static bool next_instruction(struct translation *translation, struct operation *instruction)
{
	const struct v8_translation_format *format = translation->format;
	const struct operation earlier = read_instruction(format, &translation->basis);

	if (!translation->repeats) {
		*instruction = read_instruction(format, &translation->own);
		if (instruction->opcode != format->opcode_count - 1)
			return !translation->own.failed;
		translation->repeats = instruction->operands[0];
	}
	*instruction = earlier;
	return translation->repeats-- && !translation->basis.failed;
}

static bool begins(const struct v8_translation_format *format, struct operation instruction)
{
	return instruction.opcode == format->first_begin ||
	       instruction.opcode == format->first_begin + 1;
}

bool v8_translation_read(const struct v8_translation_format *format, struct cursor all,
			 uint32_t index, size_t *allowance, v8_translated_frames *frames)
{
	struct translation translation = { .format = format, .own = all, .basis = all };

	cursor_skip(&translation.own, index);

	struct operation instruction = read_instruction(format, &translation.own);
	const uint32_t distance = instruction.operands[0];

	cursor_skip(&translation.basis, (uint64_t)index - distance);
	if (!begins(format, instruction) ||
	    !begins(format, read_instruction(format, &translation.basis)))
		return false;
	frames->count = 0;
	for (int32_t left = as_signed(instruction.operands[2]); left > 0; --*allowance) {
		if (!*allowance || !next_instruction(&translation, &instruction) ||
		    begins(format, instruction))
			return false;
		left -= instruction.opcode < JAVASCRIPT_OPCODES;
		if (instruction.opcode < INTERPRETED_OPCODES)
			vector_push(frames, (struct v8_translated_frame){
						    as_signed(instruction.operands[0]),
						    (uint32_t)as_signed(instruction.operands[1]) });
	}
	return frames->count;
}
