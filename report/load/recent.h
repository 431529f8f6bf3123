/* The newest samples and losses of a growing recording, with its facts. All zero is empty. */
#pragma once

#include "libsample/source.h"
#include "libsample/stack_sweep.h"

struct recent_event;
struct recent_fact;

struct recent {
	VECTOR(struct recent_event) events; /* in order of time */
	VECTOR(struct recent_fact) facts;
};

void recent_fini(struct recent *recent);

/* Takes every event whose stack is walked. */
void recent_add(struct recent *recent, struct catalog *catalog, const struct event *event);

/* Drops what is older, and the oldest beyond a million. */
void recent_drop_before(struct recent *recent, uint64_t time);

void recent_copy(struct recent *copy, const struct recent *recent);
void recent_keep_stacks(struct recent *recent, struct stack_sweep *sweep);

/* Gives the facts and then the events, as a recording of only that time would. */
struct recent_replay {
	struct source source; /* needs no freeing */
	const struct recent *recent;
	const struct catalog *catalog;
	size_t next;
};

struct recent_replay recent_replay(const struct recent *recent, const struct catalog *catalog);
