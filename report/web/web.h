/* The views for a browser. Each is one file that needs no server and no network. */
#pragma once

#include "report/profile/profile.h"
#include "report/trace/trace.h"

#include <stdio.h>

struct web_options {
	const struct filter_options *filter;
	const struct trace_options *trace;
	const char *first_input; /* for the title */
	const char *first_base;	 /* the same, in a comparison */
};

/* Shows every event, and a trace's tracks and tables. Wants threads, moments and lines. */
bool page_write(FILE *out, const struct profile *profile, const struct web_options *options,
		struct error *error);

/* A flame graph of the first event; a differential one if that has a base. */
bool svg_write(FILE *out, const struct profile *profile, const struct web_options *options,
	       struct error *error);
