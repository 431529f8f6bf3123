/* The longest single waits, and how long the waits are at each place in the code. */
#pragma once

#include "report/profile/profile.h"
#include "report/trace/trace.h"

/* Fills all-zero results. The waits are the profile's, or else those of its trace. */
bool longest_analyse(const struct profile *profile, const struct trace_options *options,
		     struct results *results, struct error *error);
