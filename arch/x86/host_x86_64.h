/* For a build that runs on x86-64. See arch/host.h. */
#pragma once

#include "arch/x86/decode.h"

#define HOST_ARCH ARCH_X86_64
#define HOST_ELF_MACHINE EM_X86_64
#define HOST_HAS_PATCHER
#define HOST_READS_CODE

#define HOST_PC(context) ((context)->uc_mcontext.gregs[REG_RIP])
#define HOST_SP(context) ((context)->uc_mcontext.gregs[REG_RSP])

#define HOST_CALL_INSTRUCTION 0x050f
#define HOST_CALL_INSTRUCTION_SIZE 2
#define HOST_CALL_NUMBER(context) ((context)->uc_mcontext.gregs[REG_RAX])
#define HOST_CALL_RESULT(context) ((context)->uc_mcontext.gregs[REG_RAX])

/* Unwinders know a signal's return by these very instructions. */
#define HOST_SIGNAL_RETURN "movq $15, %rax\nsyscall\n"

static inline long host_system_call(long number, long a, long b, long c, long d, long e, long f)
{
	register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;

	__asm__ volatile("syscall"
			 : "+a"(number)
			 : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
			 : "rcx", "r11", "memory");
	return number;
}

static inline uintptr_t host_read_registers(const mcontext_t *context, struct registers *registers)
{
	static const uint8_t slots[] = { REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
					 REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
					 REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP };

	for (unsigned i = 0; i < ARRAY_COUNT(slots); i++)
		registers_set(registers, i, (uintptr_t)context->gregs[slots[i]]);
	return (uintptr_t)context->gregs[REG_RSP];
}

/* A MOV to a register, or to the frame as in unoptimised code. It may be no true instruction. */
static inline const uint8_t *host_find_constant(const uint8_t *start, const uint8_t *end,
						uint16_t value)
{
	const uint32_t immediate = value;

	for (const uint8_t *at = start;
	     (at = memchr(at, (uint8_t)value, (size_t)(end - at))) && end - at >= 4; at++)
		if (__builtin_memcmp(at, &immediate, sizeof immediate) == 0 && at - start >= 3 &&
		    ((at[-1] & 0xf8) == 0xb8 || (at[-2] == 0xc7 && (at[-1] & 0xf8) == 0xc0) ||
		     (at[-3] == 0xc7 && at[-2] == 0x45)))
			return at + sizeof immediate;
	return NULL;
}

static inline struct instruction host_decode(const uint8_t *at, const uint8_t *end)
{
	struct x86_instruction decoded;

	if (!x86_measure(cursor_over(at, (size_t)(end - at)), true, &decoded))
		return (struct instruction){ .flow = FLOW_TRAP };
	return x86_flow(&decoded, (uintptr_t)at, true);
}
