/*
 * A thread that begins while cgrec attaches may get events of its own and inherit others. Of two
 * that watch the same thing, the first to be heard from is believed.
 */
#pragma once

#include "base/map.h"
#include "libsample/event.h"

/* All zero is empty. */
struct overlap {
	struct map threads; /* tid -> a map from layout and CPU to the id of the event */
};

void overlap_fini(struct overlap *overlap);

bool overlap_is_repeated(struct overlap *overlap, const struct event *sample, uint32_t layout,
			 uint64_t id);
void overlap_forget_thread(struct overlap *overlap, uint32_t tid);
