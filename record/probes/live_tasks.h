/* The tasks of the command that have yet to end, whose calls would be missed once cgrec stops. */
#pragma once

#include "base/map.h"
#include "libsample/event.h"

/* All zero is none. */
struct live_tasks {
	struct map tasks; /* the pid, by tid */
	bool has_seen_exit;
};

void live_tasks_fini(struct live_tasks *live_tasks);

/* Takes every event of the target, in order. */
void live_tasks_follow(struct live_tasks *live_tasks, const struct event *event);

/* Asks /proc, for a sampler that does not tell of every exit. */
bool live_tasks_still_run(const struct live_tasks *live_tasks);
