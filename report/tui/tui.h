/* The terminal browser. */
#pragma once

#include "report/profile/profile.h"
#include "report/views/overhead.h"

#include <stdio.h>

struct live;

/* Whether this build has the browser, and standard output is a terminal that can show it. */
bool tui_is_possible(void);

/*
 * Runs until the user quits. Shows every event, and wants threads and lines. `live` refreshes the
 * profile, or is NULL.
 */
bool tui_run(FILE *out, const struct profile *profile, const struct overhead_options *options,
	     struct live *live, struct error *error);
