/* One function run on a thread of its own, which the caller polls. All zero is an idle job. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

struct job {
	void (*run)(void *context);
	void *context;
	pthread_t thread;
	bool has_thread;
	atomic_bool is_busy;
};

/* The job must be idle. If no thread can be started, `run` is called at once. */
void job_start(struct job *job, void (*run)(void *context), void *context);

/* For a function that must not run on the caller's thread. False, and idle, if it cannot start. */
bool job_start_apart(struct job *job, void (*run)(void *context), void *context);

/* True once the job is idle, so that the caller may use its context again. */
bool job_finish(struct job *job, bool wait);
