/*
 * The pull interface that every producer and stage offers. An implementation has a `struct
 * source` as its first member. A stage owns the source that it reads, and frees it with itself.
 */
#pragma once

#include "base/error.h"
#include "libsample/event.h"

enum pull {
	PULL_EVENT,
	PULL_WAIT, /* a live source has nothing yet; a stage passes this on */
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

static inline void source_free(struct source *source)
{
	if (source)
		source->free(source);
}

DEFINE_FREEP(source);
