/* --summary: what the inputs hold, how good it is, and what is missing. */
#pragma once

#include "report/profile/profile.h"
#include "report/trace/trace.h"

#include <stdio.h>

/* As text, CSV or JSON, whichever the options name. */
bool summary_write(FILE *out, const struct profile *profile, const struct trace_options *options,
		   struct error *error);
