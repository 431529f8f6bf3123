/* Turns the errno of perf_event_open into its real cause, and the command that removes it. */
#pragma once

#include "base/error.h"

#include <linux/perf_event.h>
#include <stdint.h>

struct refusal {
	int code;
	const struct perf_event_attr *attr;
	const char *event;    /* NULL when even the plainest event was refused */
	uint32_t tid;	      /* another task that was to be watched, or 0 */
	bool every_task;      /* a CPU was to be watched */
	uint64_t descriptors; /* how many the whole recording needs, if known */
};

/* Returns false. */
bool refusal_explain(const struct refusal *refusal, struct error *error);
