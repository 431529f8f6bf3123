/*
 * The first event thread by thread, each sample in order of time, for formats that draw a
 * timeline. Samples that have no times, as from folded stacks, are laid end to end.
 */
#pragma once

#include "report/profile/profile.h"

struct timed_sample {
	uint64_t start;	 /* in ns; never before the end of the one before */
	uint64_t length; /* in proportion to the weight, and equal to it where that is time */
	struct weight weight;
	path_id path;
};

struct timed_thread {
	const struct thread *thread;
	uint32_t pid; /* the real numbers, or made-up ones where those are missing or taken */
	uint32_t tid;
	const char *process; /* its name */
	VECTOR(struct timed_sample) samples;
};

struct timed_threads {
	VECTOR(struct timed_thread) list; /* only those with samples */
	uint64_t start;			  /* of the earliest sample */
	uint64_t interval;		  /* the mean length of a sample */
};

enum {
	/* Above every number that Linux gives to a task. */
	FIRST_MADE_UP_ID = 1 << 23,
};

void timed_threads_init(struct timed_threads *threads, const struct profile *profile);
void timed_threads_fini(struct timed_threads *threads);
