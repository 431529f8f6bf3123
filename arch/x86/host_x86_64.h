/* For a build that runs on x86-64. See arch/host.h. */
#pragma once

#define HOST_ARCH ARCH_X86_64
#define HOST_ELF_MACHINE EM_X86_64
#define HOST_HAS_PATCHER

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

#include "arch/x86/host_moves.h"
