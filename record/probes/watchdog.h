/*
 * Unlike a perf event, what is made in tracefs or set in /proc is not tied to a descriptor. So a
 * watchdog process, in a session of its own, waits for cgrec to end in whatever way and then undoes
 * it.
 */
#pragma once

#include "base/error.h"

#include <sys/types.h>

/* All zero is none. */
struct watchdog {
	pid_t pid;
	int channel; /* the watchdog reads its other end */
};

/* False while some of it is still in use. `folder` is the one descriptor that stays open. */
typedef bool watchdog_removal(int folder, const char *name);

/* Call it before any thread or other child is started, and before the thing is made. */
bool watchdog_start(struct watchdog *watchdog, watchdog_removal *remove, int folder,
		    const char *name, struct error *error);

/* Lets the watchdog do its work, and waits for it. */
void watchdog_finish(struct watchdog *watchdog);
