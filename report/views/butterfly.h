/* --butterfly: for each function, its callers above and its callees below. */
#pragma once

#include "report/format/output.h"
#include "report/profile/profile.h"
#include "report/profile/rows.h"

#include <stdio.h>

struct butterfly_options {
	const struct output_options *output;
	const struct row_options *rows;
	const char *pattern; /* a regular expression, or NULL for all functions */
};

/* As text, CSV or JSON, whichever the options name. */
bool butterfly_write(FILE *out, const struct profile *profile,
		     const struct butterfly_options *options, struct error *error);
