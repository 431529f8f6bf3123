/*
 * One perf event that a recording wants. A request says only what to count. The sampler adds what
 * all events share (sample layout, clock, inheritance, enabling), opens it on every CPU and thread
 * of the target, raising the descriptor limit as needed, and joins it to the rings.
 */
#pragma once

#include "base/vector.h"
#include "libsample/catalog.h"

#include <linux/perf_event.h>

enum request_scope {
	REQUEST_TARGET,	    /* the target, and the threads and processes that it starts */
	REQUEST_EVERY_TASK, /* all that runs on the watched CPUs */
	REQUEST_EVERY_CPU,  /* opened likewise, but a later stage keeps only the target's samples */
};

struct perf_request {
	/*
	 * `type`, the configs, `sample_period` or `freq` with `sample_freq`, the exclusions, and
	 * any further `sample_type` bits. What the configs point to must outlive the sampler.
	 */
	struct perf_event_attr attr;
	/* `name`, `kind`, `call_graph` and `format`; the sampler fills in the rest. */
	struct counter counter;
	enum request_scope scope;
	bool needs_kernel;  /* fail, rather than leave the kernel out, where it is forbidden */
	const char *remedy; /* if the kernel refuses this event; NULL for the usual advice */
	uint32_t group;	    /* the same above 0 for events that share the PMU's time */
	bool has_own_rate;  /* its terms gave one, which -F and -c leave alone */
	double scale;	    /* of a count, to make it one of `unit`; or 0 */
	string_id unit;
};

typedef VECTOR(struct perf_request) request_list;

static inline bool requests_watch_every_task(const request_list *requests)
{
	vector_for_each(request, requests)
		if (request->scope == REQUEST_EVERY_TASK)
			return true;
	return false;
}
