/* As much of an instruction as tells which number a system call after it gets. See arch/host.h. */
#pragma once

#include <stdint.h>

enum move_kind {
	MOVE_NONE,
	MOVE_CONSTANT,
	MOVE_COPY,
	MOVE_LOAD, /* of a value that only a run would show */
	MOVE_END,  /* no instruction, or one that never goes on to the next */
};

/* Registers are numbered as in instructions. */
struct move {
	enum move_kind kind;
	uint8_t length;
	uint8_t to, from;
	int32_t value;
	int32_t jump;	  /* from here to where it may branch, or 0 */
	uint32_t written; /* a mask of the registers that it changes in some other way */
};
