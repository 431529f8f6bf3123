/* Hands finished files to the --on-rotate program, with no shell and without waiting for it. */
#pragma once

#include "base/vector.h"
#include "record/output/folder.h"

#include <sys/types.h>

struct hook_run {
	char *name; /* in the folder */
	pid_t pid;  /* 0 while it waits for its turn */
};

struct hook {
	char *program; /* NULL for none */
	const struct folder *folder;
	VECTOR(struct hook_run) runs; /* oldest first */
};

/* Finds the program as a shell would. The folder is borrowed, and may be opened later. */
bool hook_init(struct hook *hook, const char *program, const struct folder *folder,
	       struct error *error);

/* Leaves the runs that have begun running, and names the files whose turn never came. */
void hook_fini(struct hook *hook);

/* A run that fails or cannot start costs a warning, never the recording. */
void hook_hand_over(struct hook *hook, const char *name);

/* Whether a run has yet to end for this file, even one that an earlier recorder started. */
bool hook_needs(const struct hook *hook, const char *name);

/* Gives the runs that are left a moment to end. */
void hook_await(struct hook *hook);
