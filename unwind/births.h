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

struct birth_frame {
	uint64_t sp;
	struct frame frame; /* not its id, which may be forgotten */
};

struct birth {
	uint32_t serial;    /* of the thread, or 0 */
	uint64_t copied_at; /* 0 for a dump from the fork itself */
	uint64_t address;
	struct buffer stack;
	VECTOR(struct birth_frame) frames; /* of such a dump, innermost first */
};

struct births {
	const struct steps *steps; /* with this set, all zero is ready for use */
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

/* `walk` is that of the parent's state at the fork, if there is one and it reached the root. */
void births_note_fork(struct births *births, const struct thread *parent,
		      const struct thread *child, const struct event *fork,
		      const struct walk *walk);

/* For a walk that ran out of dump: the dump with the rest of the stack behind it, or false. */
bool births_complete(struct births *births, const struct thread *thread,
		     const struct user_state *user, const struct walk *walk, uint64_t time,
		     struct stack_view *whole);
