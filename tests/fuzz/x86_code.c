/* The first bytes choose a site and what is known about it; the rest is x86 code. */
#include "arch/arch.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct cursor input = cursor_over(data, size);
	const uint8_t choices = cursor_u8(&input);
	const uint16_t at = cursor_u16(&input), start = cursor_u16(&input);
	const struct arch *arch = choices & 1 ? &arch_i386 : &arch_x86_64;
	const struct code code = { input.at, cursor_left(&input), choices & 2 ? 0 : 0x400000 };
	const struct site site = {
		.address = code.address + at % (code.size + 1),
		.is_return = choices & 4,
		.is_jit = choices & 8,
		.code = code,
		.function_start = choices & 16 ? code.address + start : 0,
		.function_end = choices & 16 ? code.address + code.size : 0,
		.entry = choices & 32 ? code.address + start : 0,
	};
	struct instruction instruction;
	struct rule rule = { 0 };

	arch->decode(&code, site.address, false, &instruction);
	arch->follows_call(&code, site.address, false);
	if (arch->signal_rule(&site, &rule) || arch->find_rule(&site, &rule))
		for (unsigned i = 0; i < rule.saved_count; i++)
			if (rule.saved[i].target >= REGISTER_LIMIT)
				__builtin_trap();
	return 0;
}
