/*
 * Unlike a perf event, what is made in tracefs or set in /proc is not tied to a descriptor. So a
 * guardian process, in a session of its own, waits for cgrec to end in whatever way and then undoes
 * it.
 */
#pragma once

#include "base/error.h"

#include <sys/types.h>

/* All zero is none. */
struct guardian {
	pid_t pid;
	int lifeline; /* the guardian reads its other end */
};

/* False while some of it is still in use. `folder` is the one descriptor that stays open. */
typedef bool guardian_removal(int folder, const char *name);

/* Call it before any thread or other child is started, and before the thing is made. */
bool guardian_start(struct guardian *guardian, guardian_removal *remove, int folder,
		    const char *name, struct error *error);

/* Lets the guardian do its work, and waits for it. */
void guardian_finish(struct guardian *guardian);
