#include "arch/display.h"

#include <stddef.h>

const struct arch_display *arch_display_by_id(enum arch_id id)
{
	static const struct arch_display *const displays[ARCH_COUNT] = {
		[ARCH_X86_64] = &display_x86_64,   [ARCH_I386] = &display_i386,
		[ARCH_ARM64] = &display_arm64,	   [ARCH_ARM] = &display_arm,
		[ARCH_RISCV64] = &display_riscv64, [ARCH_MIPSEL] = &display_mipsel,
		[ARCH_PPC64EL] = &display_ppc64el,
	};

	return (unsigned)id < ARCH_COUNT ? displays[id] : NULL;
}
