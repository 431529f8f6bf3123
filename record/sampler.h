/*
 * What takes the samples: perf events, or a preloaded library where there are none. A sampler is
 * the first source of the stream. It starts disabled and lists what already exists (threads, names
 * and mappings). It gives PULL_WAIT whenever it has caught up.
 */
#pragma once

#include "libsample/source.h"

struct deep_stack;
struct runtime_processes;

enum sampling {
	SAMPLING_OFF,
	SAMPLING_ON,
	SAMPLING_FROM_EXEC, /* on, but a command that is still held is sampled only from its exec */
};

struct sampler {
	struct source source;

	void (*apply)(struct sampler *sampler, enum sampling sampling);

	/* Sleeps until there is work or the time is up. True if `wake_fd` became readable. */
	bool (*wait)(struct sampler *sampler, int wake_fd, uint64_t timeout_ns);

	/* Hears from the walker of a stack that dumps do not cover. May be NULL. */
	void (*note_deep_stack)(struct sampler *sampler, const struct deep_stack *stack);

	/*
	 * Hears that one of these processes has just got an interpreter, or else that a sample
	 * found one at work, so that later samples come with `user->runtime`. False if threads
	 * cannot be held. `processes` must outlive the sampler. May be NULL.
	 */
	bool (*hold_for_runtime)(struct sampler *sampler, struct runtime_processes *processes,
				 bool is_new);

	/* Lets go of the target. The source gives what is left, then PULL_END. */
	void (*finish)(struct sampler *sampler);

	bool sees_kernel;
	bool lacks_perf_events; /* so it gives no switches, and finds threads a little late */

	bool enabled;
	uint64_t changed_at; /* when `enabled` last changed, on the monotonic clock */

	/* For sampler_next(). */
	bool is_told_on;
	bool is_from_exec;
	uint64_t time;
};

void sampler_set(struct sampler *sampler, enum sampling sampling);

/* Ends sampling now, however long the rest of the source then takes. */
void sampler_finish(struct sampler *sampler);

/* Pulls the source, and adds what all samplers share: EVENT_SAMPLING, and `due` with PULL_WAIT. */
enum pull sampler_next(struct sampler *sampler, struct event *event, struct error *error);

/* For a sampler's wait(): polls, with `wake_fd` as the last entry. True if that is readable. */
struct pollfd;
bool sampler_poll(struct pollfd *polled, size_t count, uint64_t timeout_ns);
