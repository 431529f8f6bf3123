/* --annotate FUNCTION: every function of that name that has samples, heaviest first. */
#pragma once

#include "report/format/output.h"
#include "report/profile/rows.h"

#include <stdio.h>

struct annotate_options {
	const struct output_options *output;
	const struct row_options *rows;
	const char *function; /* NULL for all that have enough self time */
};

/* As text, CSV or JSON, whichever the options ask. Wants lines. */
bool annotate_write(FILE *out, const struct profile *profile,
		    const struct annotate_options *options, struct error *error);
