/* Getting a CPU in time. The command keeps its own priority; only cgrec's threads change. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum priority {
	PRIORITY_MAIN,	/* a short time slice, and the highest nice level if that is allowed */
	PRIORITY_DRAIN, /* the shortest slice, or real-time priority if that is allowed */
	PRIORITY_HOLD,	/* a very short slice, or real-time priority before the drain */
};

/*
 * True if the calling thread now runs before all ordinary ones. It is left alone if the user gave
 * cgrec a scheduling policy of their own.
 */
bool priority_raise_thread(enum priority priority);

/* Moves the calling thread to that CPU for good. */
bool priority_bind_to_cpu(uint32_t cpu);

/* For the calling thread. False before Linux 6.12, where a thread cannot choose its slice. */
bool priority_take_longest_slice(void);
