/*
 * Where each busy process's first stack begins. A dump runs on to the end of the mapping, through
 * the arguments, the environment and a random gap. Those are often most of it, and hold no frame.
 */
#pragma once

#include <stdint.h>

enum {
	STACK_START_SLOTS = 256
};

struct stack_start {
	uint32_t pid; /* atomic; 0 in a free slot */
	uint32_t samples;
	uintptr_t address; /* atomic; 0 until it is known */
};

/* All zero is an empty table. One thread notes and forgets, while any may trim. */
struct stack_starts {
	struct stack_start slots[STACK_START_SLOTS];
};

void stack_starts_note_sample(struct stack_starts *starts, uint32_t pid);

/* From any thread, as soon as the process may have another program. */
void stack_starts_distrust(struct stack_starts *starts, uint32_t pid);

/* Once the samples have come that far too, and at an exit. */
void stack_starts_forget(struct stack_starts *starts, uint32_t pid);

/* How many of the `size` bytes that were dumped from `sp` may hold frames. */
uint64_t stack_starts_trim(const struct stack_starts *starts, uint32_t pid, uint64_t sp,
			   uint64_t size);
