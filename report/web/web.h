/* The views for a browser. Each is one file that needs no server and no network. */
#pragma once

#include "report/cli/options.h"
#include "report/profile/profile.h"

#include <stdio.h>

/* Shows every event, and a trace's tracks and tables. Wants threads, moments and lines. */
bool page_write(FILE *out, const struct profile *profile, const struct options *options,
		struct error *error);

/* A flame graph of the first event; a differential one if that has a base. */
bool svg_write(FILE *out, const struct profile *profile, const struct options *options,
	       struct error *error);

/* What was profiled, in a few printable words. The caller frees it. */
char *web_title(const struct profile *profile, const struct options *options);
