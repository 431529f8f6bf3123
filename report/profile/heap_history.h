/*
 * The heap over time, for the page. Time is cut into a bounded number of steps, which double in
 * length as needed. All zero is an empty history.
 */
#pragma once

#include "base/map.h"
#include "base/vector.h"

/* The two events that hold each site's net change in each step. */
#define HEAP_GROWN_NAME "heap-grown"
#define HEAP_SHRUNK_NAME "heap-shrunk"

struct heap_level {
	uint64_t heap;
	uint64_t resident;
};

struct heap_history {
	uint64_t start;
	uint64_t step;
	VECTOR(struct heap_level) highest; /* in each step */
	struct heap_level now;
	struct map changes; /* by site and step, modulo 2^64 */
};

struct heap_growth {
	uint32_t site;
	uint64_t time;
	uint64_t bytes;
	bool has_shrunk;
};

/* Frees one that came from malloc, and leaves NULL. */
void heap_history_drop(struct heap_history **history);

/* The next two are about this time. */
void heap_history_advance(struct heap_history *history, uint64_t time);
void heap_history_change(struct heap_history *history, uint32_t site, uint64_t bytes);
void heap_history_note(struct heap_history *history, uint64_t heap, uint64_t resident);

/* Visits the changes, from `*position` = 0, in no order. */
bool heap_history_next_growth(const struct heap_history *history, size_t *position,
			      struct heap_growth *growth);
