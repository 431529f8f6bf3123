/*
 * Keeps the recorder ahead of a program that crowds it off the CPUs.
 *
 * The scheduler shares time by thread, and an ordinary user cannot raise a priority. Among 100 busy
 * threads on a CPU, one thread gets a hundredth, and waits 100 ms for each millisecond that it has
 * run. So the work is done in turns shorter than a time slice, and when the main thread is late a
 * crew of threads takes turns in its place, each with a share of its own. On a calm machine the
 * crew never wakes.
 */
#pragma once

#include "base/macros.h"

#include <stdbool.h>
#include <stdint.h>

/* How long a turn may last. */
#define CREW_TURN_NS (200 * NS_PER_US)

/* Each does a little, and returns whether work is left. */
struct crew_work {
	bool (*urgent)(void *context); /* called by many threads at once */
	bool (*turn)(void *context);   /* called with the lock held */
	void *context;
};

struct crew;

/* With `work.urgent` NULL, the calling thread stays alone. */
struct crew *crew_new(struct crew_work work);
void crew_free(struct crew *crew);
DEFINE_FREEP(crew);

/* Unless it is crowded, the crew does only the urgent work, and stays at one member. */
void crew_set_crowded(struct crew *crew, bool crowded);

/* The main thread does all its own work between these two. */
void crew_lock(struct crew *crew);
void crew_unlock(struct crew *crew);

/* The crew steps in unless this is called again in time. 0 is never. */
void crew_expect_within(struct crew *crew, uint64_t nanoseconds);
