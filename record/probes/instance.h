/*
 * A private ftrace instance, which disturbs no other user of tracefs.
 * A watchdog removes it. One that is left because both were killed is removed by the next cgrec.
 */
#pragma once

#include "record/probes/watchdog.h"

/* All zero is no instance. */
struct instance {
	char *root; /* of tracefs */
	char *path;
	struct watchdog watchdog;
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
