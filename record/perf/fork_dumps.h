/*
 * Dumps of each parent's stack, which a kprobe takes before the child can run. A copy that cgrec
 * reads itself comes too late for a short child; unwind/births.h says what they are for.
 */
#pragma once

#include "libsample/perf/decoder.h"
#include "record/perf/ring_set.h"

/* All zero is not open. */
struct fork_dumps {
	VECTOR(struct ring) rings;
	struct perf_decoder *decoder;
	struct buffer record;
	bool was_tried;
	bool is_on;
};

/* Opens it when it is first turned on, except on machines that have no use for it or refuse it. */
void fork_dumps_switch(struct fork_dumps *dumps, bool on, const struct ring_set *cpus,
		       struct catalog *catalog);
void fork_dumps_fini(struct fork_dumps *dumps);

/* The parent's state, until the next call, or NULL. Forks must be asked for in their order. */
const struct user_state *fork_dumps_take(struct fork_dumps *dumps, const struct event *fork);
