/*
 * Sums calls by caller and callee, and gives the sums as samples. Frames are interned only as each
 * sample leaves, since the catalog may forget its stacks at any other time.
 */
#pragma once

#include "libsample/event.h"

/* Interned as bytes, so it has no padding. A caller with no image is unknown. */
struct counted_edge {
	struct frame caller;
	struct frame callee;
	counter_id counter;
	uint32_t pid;
	string_id comm;
	uint32_t unused;
};

/* All zero is empty. */
struct edges {
	struct key_set keys;
	VECTOR(uint64_t) calls;
	uint32_t taken;
};

void edges_fini(struct edges *edges);

/* No calls at all says that the callee is being watched, which coverage needs. */
void edges_add(struct edges *edges, const struct counted_edge *edge, uint64_t calls);

/* Gives the next sum, or empties the table and returns false. Add nothing until then. */
bool edges_take(struct edges *edges, struct catalog *catalog, struct event *event);

counter_id edges_intern_counter(struct catalog *catalog, const char *name);
