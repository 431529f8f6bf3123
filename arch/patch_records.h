/* What a patcher hands to the library that applies it. The layout is the same for any word size. */
#pragma once

#include <stdint.h>

enum {
	PATCH_SIZE_LIMIT = 7
};

/* Bytes to write at a function's entry. */
struct code_patch {
	uint64_t address; /* ELF address */
	uint8_t size;
	uint8_t bytes[PATCH_SIZE_LIMIT];
};

/* An instruction that a patch displaced. Both places count from the trampolines' start. */
struct code_move {
	uint32_t copy;
	int32_t original;
	uint32_t pushed; /* bytes, when the copy runs: a call becomes a push and a jump */
};
