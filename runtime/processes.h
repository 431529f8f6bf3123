/* Which processes have an interpreter, and where. One thread changes this, while any may ask. */
#pragma once

#include "runtime/runtime.h"

#include <pthread.h>

struct runtime_process {
	struct runtime_instance instance;
	uint32_t image; /* the catalog's id of the interpreter's file */
	bool is_read;	/* or else its samples keep their native frames */
};

struct runtime_processes {
	pthread_rwlock_t lock; /* the thread that changes them reads without it */
	struct map by_pid;
	struct runtime_instance newest; /* of those that are read */
};

void runtime_processes_init(struct runtime_processes *processes);
void runtime_processes_fini(struct runtime_processes *processes);

/* Copies `process`, or with NULL forgets the pid. */
void runtime_processes_set(struct runtime_processes *processes, uint32_t pid,
			   const struct runtime_process *process);

/* For the thread that changes them. NULL if it has no interpreter. */
static inline const struct runtime_process *
runtime_processes_find(const struct runtime_processes *processes, uint32_t pid)
{
	return map_get_pointer(&processes->by_pid, pid);
}

/*
 * For other threads, and never waits. An unknown process may be a child whose fork has not been
 * heard of yet, so it gets the newest instance, which whoever uses the capture must check. The
 * build is NULL if nothing is to be read.
 */
struct runtime_instance runtime_processes_guess(struct runtime_processes *processes, uint32_t pid,
						bool *is_known);
