/* The list of analyses, with the events that each needs and what to say when they are missing. */
#pragma once

#include "report/trace/timeline/timeline.h"

/* Both fill all-zero results. `is_complete` adds the rows that a person sees only on request. */
bool analyses_run(const struct timeline *timeline, const char *name, bool is_complete,
		  struct results *results, struct error *error);
void analyses_overview(const struct timeline *timeline, struct results *results);

/* Fails as writing the options' analysis would, for a format that leaves out those that fail. */
bool analyses_check(const struct timeline *timeline, const struct trace_options *options,
		    struct error *error);
