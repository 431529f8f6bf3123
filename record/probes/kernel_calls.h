/* Counts the kernel's calls with ftrace's function tracer, which notes callee and caller. */
#pragma once

#include "record/options.h"
#include "record/probes/edges.h"
#include "unwind/tasks/tasks.h"

struct kernel_calls;

/* Call it before the command is forked. */
struct kernel_calls *kernel_calls_new(const struct record_options *options, struct catalog *catalog,
				      struct error *error);
void kernel_calls_free(struct kernel_calls *calls);

/* Begins to count. With a glob, it adds the matching functions to `edges` as watched. */
bool kernel_calls_start(struct kernel_calls *calls, const struct target *target,
			struct image_store *images, struct edges *edges, struct error *error);

void kernel_calls_stop(struct kernel_calls *calls);

/* Adds the calls that the kernel's buffers hold. */
void kernel_calls_collect(struct kernel_calls *calls, struct tasks *tasks, struct edges *edges);

/* How many found a buffer full, so far. */
uint64_t kernel_calls_lost(const struct kernel_calls *calls);
