/* Hands finished files to the --on-rotate program, with no shell and without waiting for it. */
#pragma once

#include "base/error.h"
#include "base/vector.h"

#include <sys/types.h>

struct hook_run {
	pid_t pid;
	char *path;
};

struct hook {
	char *program; /* NULL for none */
	VECTOR(struct hook_run) runs;
};

/* Finds the program as a shell would. NULL gives a hook that does nothing. */
bool hook_init(struct hook *hook, const char *program, struct error *error);

/* Gives the runs that are left a moment to end, and leaves the rest running. */
void hook_fini(struct hook *hook);

/* A run that fails or cannot start costs a warning, never the recording. */
void hook_hand_over(struct hook *hook, const char *path);
