/* Runs independent jobs on as many threads as there are CPUs to run them. */
#pragma once

#include <stddef.h>

/* The CPUs that this process may use; at least 1. */
size_t parallel_width(void);

/* Calls `job(context, i)` once for each i below `count`, lowest first, and waits for them all. */
void parallel_for(size_t count, void (*job)(void *context, size_t index), void *context);
