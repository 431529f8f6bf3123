/* Where a function is entered by its own file's calls, which on Power is not at its symbol. */
#pragma once

#include "arch/code.h"
#include "arch/id.h"

/* How far on that is: past addis r2, r12, HIGH (or lis r2, HIGH) and addi r2, r2, LOW. */
static inline unsigned local_entry_offset(enum arch_id arch, const struct code *code,
					  uint64_t address)
{
	struct cursor bytes = code_cursor(code, address);
	const uint32_t first = cursor_u32(&bytes) >> 16, second = cursor_u32(&bytes) >> 16;

	if (arch != ARCH_PPC64EL)
		return 0;
	return (first == 0x3c4c || first == 0x3c40) && second == 0x3842 ? 8 : 0;
}
