/* The tables of x86-64 and i386. */
#include "arch/arch.h"

#include <elf.h>

/* The kernel's enum perf_event_x86_regs, which both share. */
enum {
	PERF_AX,
	PERF_BX,
	PERF_CX,
	PERF_DX,
	PERF_SI,
	PERF_DI,
	PERF_BP,
	PERF_SP,
	PERF_IP,
	PERF_R8 = 16,
};

static const struct perf_register registers_64[] = {
	{ PERF_AX, 0 },	     { PERF_DX, 1 },	  { PERF_CX, 2 },      { PERF_BX, 3 },
	{ PERF_SI, 4 },	     { PERF_DI, 5 },	  { PERF_BP, 6 },      { PERF_SP, 7 },
	{ PERF_R8, 8 },	     { PERF_R8 + 1, 9 },  { PERF_R8 + 2, 10 }, { PERF_R8 + 3, 11 },
	{ PERF_R8 + 4, 12 }, { PERF_R8 + 5, 13 }, { PERF_R8 + 6, 14 }, { PERF_R8 + 7, 15 },
	{ PERF_IP, 16 },
};

static const struct perf_register registers_32[] = {
	{ PERF_AX, 0 }, { PERF_CX, 1 }, { PERF_DX, 2 }, { PERF_BX, 3 }, { PERF_SP, 4 },
	{ PERF_BP, 5 }, { PERF_SI, 6 }, { PERF_DI, 7 }, { PERF_IP, 8 },
};

const struct arch arch_x86_64 = {
	.id = ARCH_X86_64,
	.name = "x86_64",
	.elf_machine = EM_X86_64,
	.word_size = 8,
	.pc = 16,
	.sp = 7,
	.fp = 6,
	.link = 16,
	.callee_saved = REGISTER_BIT(3) | REGISTER_BIT(6) | REGISTER_BIT(12) | REGISTER_BIT(13) |
			REGISTER_BIT(14) | REGISTER_BIT(15),
	.perf = { registers_64, ARRAY_COUNT(registers_64) },
	.compat = ARCH_I386,
	.compat_perf = { registers_32, ARRAY_COUNT(registers_32) },
};

const struct arch arch_i386 = {
	.id = ARCH_I386,
	.name = "i386",
	.elf_machine = EM_386,
	.word_size = 4,
	.pc = 8,
	.sp = 4,
	.fp = 5,
	.link = 8,
	.callee_saved = REGISTER_BIT(3) | REGISTER_BIT(5) | REGISTER_BIT(6) | REGISTER_BIT(7),
	.perf = { registers_32, ARRAY_COUNT(registers_32) },
};
