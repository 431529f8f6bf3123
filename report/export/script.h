/* The text of `perf script -F +pid`, which flame graph tools and many viewers read. */
#pragma once

#include "report/profile/profile.h"

#include <stdio.h>

/* In the order of their printing, which as in perf is fixed. */
enum script_field {
	SCRIPT_COMM,
	SCRIPT_PID,
	SCRIPT_TID,
	SCRIPT_CPU,
	SCRIPT_TIME,
	SCRIPT_PERIOD,
	SCRIPT_EVENT,
	SCRIPT_IP,
	SCRIPT_SYM,
	SCRIPT_DSO,
	SCRIPT_FIRST_UNUSUAL,
	SCRIPT_SRCLINE = SCRIPT_FIRST_UNUSUAL,
	SCRIPT_TRACE, /* a tracepoint's payload, so nothing for other events */
	SCRIPT_FIELD_COUNT,
};

#define SCRIPT_USUAL_FIELDS ((1u << SCRIPT_FIRST_UNUSUAL) - 1)

extern const char *const script_field_names[SCRIPT_FIELD_COUNT];

/* For every event. `fields` has a bit for each to print. With `hides_callers` a sample takes one
 * line. Wants threads and moments. */
bool script_write(FILE *out, const struct profile *profile, unsigned fields, bool hides_callers,
		  struct error *error);
