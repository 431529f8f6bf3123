/* The tasks of the command that have yet to end, whose calls would be missed once cgrec stops. */
#pragma once

#include "base/map.h"
#include "libsample/event.h"

/* All zero is none. */
struct survivors {
	struct map tasks; /* the pid, by tid */
	bool has_seen_exit;
};

void survivors_fini(struct survivors *survivors);

/* Takes every event of the target, in order. */
void survivors_follow(struct survivors *survivors, const struct event *event);

/* Asks /proc, for a sampler that does not tell of every exit. */
bool survivors_are_alive(const struct survivors *survivors);
