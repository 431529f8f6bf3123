/* The architectures that can be walked. Recordings store these numbers, so they never change. */
#pragma once

enum arch_id {
	ARCH_UNKNOWN = 0,
	ARCH_X86_64 = 1,
	ARCH_I386 = 2,
	ARCH_ARM64 = 3,
	ARCH_ARM = 4,
	ARCH_COUNT,
};
