/* Completes each request into the attributes that the kernel gets, and tells the decoder. */
#pragma once

#include "record/perf/event_set.h"
#include "record/perf/kernel.h"

/* Every event's records carry these, so that the id is always in the same place. */
#define COMMON_SAMPLE_TYPE                                                                         \
	(PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_CPU)

/* Fills the plan of a set that has its target, rings and decoder. */
bool plan_make(struct event_set *set, const request_list *requests,
	       const struct record_options *options, const struct perf_abilities *abilities,
	       struct catalog *catalog, struct error *error);
