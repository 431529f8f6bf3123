/* --annotate FUNCTION: every function of that name that has samples, heaviest first. */
#pragma once

#include "report/format/output.h"
#include "report/profile/profile.h"

#include <stdio.h>

struct annotate_options {
	const struct output_options *output;
	const char *function;
};

/* As text, CSV or JSON, whichever the options ask. Wants lines. */
bool annotate_write(FILE *out, const struct profile *profile,
		    const struct annotate_options *options, struct error *error);
