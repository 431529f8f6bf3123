/*
 * Copies of children's stacks, taken as they are forked.
 *
 * Before ARMv8.1 a core does not mark pages as accessed by itself. There the kernel can dump only
 * the pages that a child has used since its fork, which for a shell's child is one. A page that it
 * has not used is as it was in any earlier copy, and so are the callers beyond that page.
 */
#pragma once

#include "unwind/tasks.h"

enum {
	BIRTH_COUNT = 16
};

struct birth {
	uint32_t serial;    /* of the thread, or 0 */
	uint64_t copied_at; /* 0 for a dump from the fork itself */
	uint64_t address;
	struct buffer stack;
};

/* All zero is ready for use. */
struct births {
	struct birth recent[BIRTH_COUNT];
	unsigned count;
	uint64_t wanted_until; /* copies are taken only while samples are seen to need them */
	struct buffer joined;
};

void births_fini(struct births *births);

static inline bool births_are_wanted(const struct births *births, uint64_t time)
{
	return time < births->wanted_until;
}

void births_note_fork(struct births *births, const struct thread *parent,
		      const struct thread *child, const struct event *fork);

/* For a walk that needed `missing`: the dump with the rest of the stack behind it, or false. */
bool births_complete(struct births *births, const struct thread *thread,
		     const struct sample *sample, uint64_t missing, uint64_t time,
		     struct stack_view *whole);
