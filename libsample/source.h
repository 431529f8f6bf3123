/*
 * The pull interface that every producer and stage offers. An implementation has a `struct
 * source` as its first member. A stage owns the source that it reads, and frees it with itself.
 */
#pragma once

#include "base/error.h"
#include "libsample/event.h"

enum pull {
	PULL_EVENT,
	PULL_WAIT, /* a live source has nothing yet; a stage passes this on, with `event->due` */
	PULL_END,
	PULL_FAILED,
};

struct source {
	enum pull (*next)(struct source *source, struct event *event, struct error *error);
	void (*free)(struct source *source);
};

static inline enum pull source_next(struct source *source, struct event *event, struct error *error)
{
	return source->next(source, event, error);
}

/* With PULL_WAIT: asks to be pulled again by that time. The first source starts from NEVER. */
static inline void source_pull_again_by(struct event *event, uint64_t time)
{
	event->due = MIN(event->due, time);
}

static inline void source_free(struct source *source)
{
	if (source)
		source->free(source);
}

DEFINE_FREEP(source);
