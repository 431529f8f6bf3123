/*
 * Starting a program with the library, for cgrec and for the library's own exec. The loader
 * complains or gives up where it cannot load one, so only a program that can gets it. All of this
 * is safe after vfork.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define PRELOAD_PREFIX "LD_PRELOAD="
#define SHELL_PATH "/bin/sh"

/* Why a program is not sampled. */
enum obstacle {
	OBSTACLE_NONE,
	OBSTACLE_NOT_RUNNABLE, /* it will not run at all, so this needs no note */
	OBSTACLE_STATIC,
	OBSTACLE_FOREIGN,
	OBSTACLE_PRIVILEGED,
	OBSTACLE_SANITIZED,
	OBSTACLE_ISOLATED,
	OBSTACLE_SECCOMP,
	OBSTACLE_MEMORY_LIMIT,
	OBSTACLE_SIGNAL_TAKEN,
	OBSTACLE_TRACED,
	OBSTACLE_THREAD_LIMIT,
	OBSTACLE_VIRTUAL_MACHINE,
	OBSTACLE_OWN_CALLS,
	OBSTACLE_HANDLER_LIMIT,
	OBSTACLE_COUNT,
};

struct injection {
	const char *library;
	const char *pool_entry; /* NAME=VALUE */
};

bool program_is_runnable(const char *path);

/* Looks at the file, or at a script's interpreter, and at the environment that it is to get. */
enum obstacle program_examine(const char *path, char *const *environment);

/* The index of the last entry that starts with `prefix`, or -1. */
long environment_find(char *const *environment, const char *prefix);

/* How many pointers' worth of room environment_inject() needs. */
size_t environment_room(char *const *environment, const struct injection *injection);

/* Builds, in `room`, a copy of the environment that loads the library. */
char **environment_inject(char *const *environment, const struct injection *injection, char **room);

/* Undoes that in place. */
void environment_restore(char **environment);
