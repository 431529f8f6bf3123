/* The architectures that can be walked. Recordings store these numbers, so they never change. */
#pragma once

enum arch_id {
	ARCH_UNKNOWN = 0,
	ARCH_X86_64 = 1,
	ARCH_I386 = 2,
	ARCH_ARM64 = 3,
	ARCH_ARM = 4,
	ARCH_RISCV64 = 5,
	ARCH_MIPSEL = 6,
	ARCH_PPC64EL = 7,
	ARCH_COUNT,
};

/* For the installed library, which links no table. An unknown architecture counts as 64-bit. */
static inline unsigned arch_id_word_size(enum arch_id id)
{
	return id == ARCH_I386 || id == ARCH_ARM || id == ARCH_MIPSEL ? 4 : 8;
}
