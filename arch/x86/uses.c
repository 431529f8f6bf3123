#include "arch/x86/uses.h"

enum {
	LEA = 0x8d,
	PUSH_IMMEDIATE = 0x68,
	MOVE_IMMEDIATE = 0xb8, /* plus the register */
	STORE_IMMEDIATE = 0xc7,
	FIELD_SIZE = 4,
	LONGEST_PREFIX = 4, /* the bytes before the field that are looked at */
};

/* Code that is not position independent has the address itself. */
static bool takes_immediate(const uint8_t *field)
{
	return (field[-1] & ~7) == MOVE_IMMEDIATE || field[-1] == PUSH_IMMEDIATE ||
	       field[-3] == STORE_IMMEDIATE || field[-4] == STORE_IMMEDIATE;
}

static void find_uses(const struct program *program, uint64_t target, bool is_64_bit,
		      address_list *uses)
{
	const struct code *text = &program->text;

	for (size_t at = LONGEST_PREFIX; at + FIELD_SIZE <= text->size; at++) {
		struct cursor bytes = cursor_over(text->bytes + at, FIELD_SIZE);
		const uint32_t field = cursor_u32(&bytes);
		const uint64_t base = is_64_bit ? text->address + at + FIELD_SIZE : program->got;

		if (((uint32_t)(target - base) == field && text->bytes[at - 2] == LEA) ||
		    (target == field && takes_immediate(text->bytes + at)))
			vector_push(uses, text->address + at);
	}
}

void x86_64_find_uses(const struct program *program, uint64_t target, address_list *uses)
{
	find_uses(program, target, true, uses);
}

void i386_find_uses(const struct program *program, uint64_t target, address_list *uses)
{
	find_uses(program, target, false, uses);
}
