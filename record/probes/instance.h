/*
 * A private ftrace instance, which disturbs no other user of tracefs.
 *
 * Unlike a perf event, an instance is not tied to a descriptor. So a guardian process, in a session
 * of its own, waits for cgrec to end in whatever way and then removes it. One that is left because
 * both were killed is removed by the next cgrec.
 */
#pragma once

#include "base/error.h"

#include <sys/types.h>

/* All zero is no instance. */
struct instance {
	char *root; /* of tracefs */
	char *path;
	pid_t guardian;
	int lifeline; /* the guardian reads its other end */
};

/* Call it before any thread or other child is started. */
bool instance_create(struct instance *instance, struct error *error);

/* Close the instance's files first. */
void instance_remove(struct instance *instance);

/* Returns a descriptor, or -1. */
int instance_open(const struct instance *instance, const char *file, int flags,
		  struct error *error);

bool instance_write(const struct instance *instance, const char *file, const char *text,
		    struct error *error);
