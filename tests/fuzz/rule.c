/* The input is a rule, a DWARF expression that it may use, registers, and a stack. */
#include "unwind/rules/expression.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Small numbers are likelier to reach the stack, so most values are one byte. */
static uint64_t read_number(struct cursor *input)
{
	return cursor_delta(input, 0);
}

static struct recovery read_recovery(struct cursor *input)
{
	struct recovery how = { .kind = cursor_u8(input) % (RECOVER_EXPRESSION + 1) };

	how.base = cursor_u8(input);
	how.offset = (int32_t)read_number(input);
	return how;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct cursor input = cursor_over(data, size);
	CLEANUP(string_set_fini) struct string_set expressions = { 0 };
	struct machine machine = { arch_by_id(1 + cursor_u8(&input) % (ARCH_COUNT - 1)),
				   .expressions = &expressions };
	struct registers frame = { 0 }, caller;
	struct operation operations[16];
	struct rule rule = { 0 };
	const size_t operation_count = cursor_u8(&input) % ARRAY_COUNT(operations);

	rule.cfa = read_recovery(&input);
	rule.pc = read_recovery(&input);
	for (unsigned left = cursor_u8(&input) % 8; left; left--) {
		const unsigned target = cursor_u8(&input) % REGISTER_LIMIT;

		rule_save(&rule, target, read_recovery(&input));
	}
	for (size_t i = 0; i < operation_count; i++) {
		operations[i].atom = cursor_u8(&input);
		operations[i].base = cursor_u8(&input);
		operations[i].number = read_number(&input);
	}
	string_set_intern_bytes(&expressions, operations, operation_count * sizeof *operations);
	registers_set(&frame, machine.arch->sp, read_number(&input));
	for (unsigned left = cursor_u8(&input) % 8; left; left--) {
		const unsigned number = cursor_u8(&input) % REGISTER_LIMIT;

		registers_set(&frame, number, read_number(&input));
	}
	machine.stack.address = read_number(&input);
	machine.stack.bytes = input.at;
	machine.stack.size = cursor_left(&input);
	rule_execute(&machine, &rule, &frame, &caller);
	return 0;
}
