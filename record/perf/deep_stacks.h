/*
 * The stacks that dumps do not cover, and what a walk needs of each. The walker tells of them, and
 * the holders look them up by the stack pointer alone, so that forked children and later threads
 * on the same stack are served too. A stale entry costs a needless read, never a wrong frame.
 */
#pragma once

#include "record/system/procfs.h"
#include "unwind/stage.h"

enum {
	DEEP_STACK_COUNT = 512,
	DEEP_STACK_SIZE_LIMIT = 8 * 1024 * 1024, /* of one copy */
};

/* All atomic. */
struct deep_stack_entry {
	uintptr_t low, high;  /* the stack pointers that it serves */
	uintptr_t start, end; /* the memory to copy: above the dump, or on another stack */
};

/* All zero is empty. One thread notes, while any may find. */
struct deep_stacks {
	struct deep_stack_entry entries[DEEP_STACK_COUNT];
	unsigned added;		/* atomic; a new entry takes the place of the oldest */
	uint64_t next_map_read; /* keeps large memory maps to a small part of the time */
};

void deep_stacks_note(struct deep_stacks *stacks, const struct deep_stack *stack);

/* Empty if nothing is wanted of a sample there. */
struct address_range deep_stacks_find(const struct deep_stacks *stacks, uint64_t sp);
