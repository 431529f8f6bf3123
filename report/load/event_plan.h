/*
 * Decides which counters become which of the profile's events. Counters are never added together,
 * except that --event wall joins running time and waiting time, and that probes' hits can be.
 */
#pragma once

#include "base/error.h"
#include "report/load/aggregator.h"

struct event_route {
	bool wanted;
	uint32_t event;	  /* index in the events */
	uint64_t time_ns; /* each sample's value, where its period is not the time wanted; else 0 */
	double time_per_period; /* with `time_ns`: the same for what was not sampled */
};

/* All zero is an empty plan. */
struct event_plan {
	VECTOR(struct event_route) routes; /* by counter id */
	bool joins_probes;		   /* set it beforehand, for a view of one event */
	bool has_whole_heap;		   /* likewise */
};

void event_plan_fini(struct event_plan *plan);

/* Adds the profile's events, as yet without entries: those that `choice` names, or all for NULL. */
bool event_plan_make(struct event_plan *plan, struct profile *profile,
		     const struct aggregator *aggregator, const char *choice, struct error *error);

/* The same for the base of a comparison. It also gives each of the profile's events its `base`. */
bool event_plan_make_base(struct event_plan *plan, struct profile *profile,
			  const struct aggregator *aggregator, const char *choice,
			  struct error *error);
