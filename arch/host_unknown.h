/* For a build that runs where the preloaded libraries sample nothing. See arch/host.h. */
#pragma once

#define HOST_ARCH ARCH_UNKNOWN
#define HOST_ELF_MACHINE EM_NONE

static inline long host_system_call(long number, long a, long b, long c, long d, long e, long f)
{
	(void)number, (void)a, (void)b, (void)c, (void)d, (void)e, (void)f;
	return -ENOSYS;
}

static inline uintptr_t host_read_registers(const mcontext_t *context, struct registers *registers)
{
	(void)context, (void)registers;
	return 0;
}
