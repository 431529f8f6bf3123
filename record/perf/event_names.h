/* perf's names for events, and what they mean to the kernel. */
#pragma once

#include "base/error.h"
#include "record/perf/request.h"

/* Fills in what "cycles:u", "r3c" or "sched:sched_switch" counts, but not how often. */
bool event_name_parse(const char *name, struct catalog *catalog, struct perf_request *request,
		      struct error *error);

struct named_event {
	char name[40];
	const char *alias; /* or NULL */
	uint32_t type;
	uint64_t config;
};

/* Gives each event that has a fixed name, from `index` 0 until it returns false. */
bool event_name_at(size_t index, struct named_event *event);
