/* Watches the profiled tasks from outside: whether they live, and how much CPU time they use. */
#pragma once

#include "record/options.h"
#include "record/system/procfs.h"

struct watched_task {
	uint32_t pid;
	uint32_t tid; /* 0 for the whole process */
	struct task_status last;
};

struct target_watch {
	VECTOR(struct watched_task) tasks;
	uint64_t user_ns; /* used while sampling was on */
	uint64_t kernel_ns;
};

/* Fails if a task is not there. A thread given to -p stands for its process. */
bool target_watch_init(struct target_watch *watch, const struct target *target,
		       struct error *error);
void target_watch_fini(struct target_watch *watch);

/* Reads the times, and counts them if sampling was on. False once all tasks have exited. */
bool target_watch_update(struct target_watch *watch, bool was_sampling);

/* What was profiled, in words for the report's header. */
void target_describe(const struct record_options *options, struct buffer *text);
