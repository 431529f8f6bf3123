/* For a build that runs on 32-bit ARM. See arch/host.h. */
#pragma once

#define HOST_ARCH ARCH_ARM
#define HOST_ELF_MACHINE EM_ARM
#define HOST_COPY_SP "mov %0, sp"

#ifdef __ARM_PCS_VFP
#define HOST_GLIBC_LOADER "/ld-linux-armhf."
#else
#define HOST_GLIBC_LOADER "/ld-linux.so"
#endif

static inline long host_system_call(long number, long a, long b, long c, long d, long e, long f)
{
	register long r0 __asm__("r0") = a, r1 __asm__("r1") = b, r2 __asm__("r2") = c;
	register long r3 __asm__("r3") = d, r4 __asm__("r4") = e, r5 __asm__("r5") = f;

	/* r7 may be Thumb's frame pointer, which cannot be named as an operand. */
	__asm__ volatile("mov ip, r7; mov r7, %6; svc 0; mov r7, ip"
			 : "+r"(r0)
			 : "r"(r1), "r"(r2), "r"(r3), "r"(r4), "r"(r5), "r"(number)
			 : "ip", "memory");
	return r0;
}

static inline uintptr_t host_read_registers(const mcontext_t *context, struct registers *registers)
{
	unsigned long values[16];

	memcpy(values, (const char *)context + offsetof(mcontext_t, arm_r0), sizeof values);
	for (unsigned i = 0; i < ARRAY_COUNT(values); i++)
		registers_set(registers, i, values[i]);
	return context->arm_sp;
}

#include "arch/arm/host_moves_arm.h"
