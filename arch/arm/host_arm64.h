/* For a build that runs on arm64. See arch/host.h. */
#pragma once

#define HOST_ARCH ARCH_ARM64
#define HOST_ELF_MACHINE EM_AARCH64
#define HOST_COPY_SP "mov %0, sp"
#define HOST_HAS_PATCHER
#define HOST_SIGNS_POINTERS

#define HOST_PC(context) ((context)->uc_mcontext.pc)
#define HOST_SP(context) ((context)->uc_mcontext.sp)

#define HOST_CALL_INSTRUCTION 0xd4000001
#define HOST_CALL_INSTRUCTION_SIZE 4
#define HOST_CALL_NUMBER(context) ((context)->uc_mcontext.regs[8])
#define HOST_CALL_RESULT(context) ((context)->uc_mcontext.regs[0])

static inline long host_system_call(long number, long a, long b, long c, long d, long e, long f)
{
	register long x0 __asm__("x0") = a, x1 __asm__("x1") = b, x2 __asm__("x2") = c;
	register long x3 __asm__("x3") = d, x4 __asm__("x4") = e, x5 __asm__("x5") = f;
	register long x8 __asm__("x8") = number;

	__asm__ volatile("svc 0"
			 : "+r"(x0)
			 : "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5), "r"(x8)
			 : "memory");
	return x0;
}

/* A signal's frame goes on in records, each with a magic number and a size: asm/sigcontext.h. */
static inline uint8_t host_vector_length(const mcontext_t *context)
{
	const uint32_t sve_magic = 0x53564501;
	const uint8_t *records = (const uint8_t *)context->__reserved;
	struct {
		uint32_t magic, size;
		uint16_t vector_bytes;
	} head;

	for (size_t at = 0; at + sizeof head <= sizeof context->__reserved; at += head.size) {
		__builtin_memcpy(&head, records + at, sizeof head);
		if (head.magic == sve_magic)
			return (uint8_t)(head.vector_bytes / 8);
		if (!head.size)
			break;
	}
	return 0;
}

static inline uintptr_t host_read_registers(const mcontext_t *context, struct registers *registers)
{
	for (unsigned i = 0; i < ARRAY_COUNT(context->regs); i++)
		registers_set(registers, i, context->regs[i]);
	registers_set(registers, 31, context->sp);
	registers_set(registers, 32, context->pc);
	registers->vector_length = host_vector_length(context);
	return context->sp;
}

/* The bits that stripping a signature clears. The instruction does nothing on older cores. */
static inline uint64_t host_pointer_mask(void)
{
	const uint64_t user_pointer = (UINT64_C(1) << 55) - 1;
	register uint64_t link __asm__("x30") = user_pointer;

	__asm__("hint #7" /* xpaclri */ : "+r"(link));
	return user_pointer ^ link;
}

#include "arch/arm/host_moves_arm64.h"
