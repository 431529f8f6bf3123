/* One job on a thread of its own, which its owner looks in on. All zero is an idle errand. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

struct errand {
	void (*job)(void *context);
	void *context;
	pthread_t thread;
	bool has_thread;
	atomic_bool is_busy;
};

/* The errand must be idle. If no thread can be had, the job is done at once. */
void errand_start(struct errand *errand, void (*job)(void *context), void *context);

/* True once the errand is idle, so that its context is the owner's again. */
bool errand_finish(struct errand *errand, bool wait);
