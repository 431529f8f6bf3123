/* For a build that runs on i386. See arch/host.h. */
#pragma once

#define HOST_ARCH ARCH_I386
#define HOST_ELF_MACHINE EM_386

#define HOST_PC(context) ((context)->uc_mcontext.gregs[REG_EIP])

#define HOST_CALL_INSTRUCTION 0x80cd
#define HOST_CALL_INSTRUCTION_SIZE 2
#define HOST_CALL_NUMBER(context) ((context)->uc_mcontext.gregs[REG_EAX])
#define HOST_CALL_RESULT(context) ((context)->uc_mcontext.gregs[REG_EAX])

static inline long host_system_call(long number, long a, long b, long c, long d, long e, long f)
{
	/* The compiler has no register to spare for the sixth argument. */
	const long pair[] = { number, f };
	long result = (long)pair;

	__asm__ volatile("push %%ebp; mov 4(%%eax), %%ebp; mov (%%eax), %%eax; int $0x80; pop %%ebp"
			 : "+a"(result)
			 : "b"(a), "c"(b), "d"(c), "S"(d), "D"(e)
			 : "memory");
	return result;
}

static inline uintptr_t host_read_registers(const mcontext_t *context, struct registers *registers)
{
	static const uint8_t slots[] = { REG_EAX, REG_ECX, REG_EDX, REG_EBX, REG_ESP,
					 REG_EBP, REG_ESI, REG_EDI, REG_EIP };

	for (unsigned i = 0; i < ARRAY_COUNT(slots); i++)
		registers_set(registers, i, (uintptr_t)context->gregs[slots[i]]);
	return (uintptr_t)context->gregs[REG_ESP];
}

#include "arch/x86/host_moves.h"
