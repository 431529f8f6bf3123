/* --diff: what got slower or faster since the base. */
#pragma once

#include "report/format/output.h"
#include "report/profile/filter_options.h"
#include "report/profile/profile.h"
#include "report/profile/rows.h"

#include <stdio.h>

struct diff_options {
	const struct output_options *output;
	const struct row_options *rows;
	const struct filter_options *filter;
	bool gated; /* by --fail-above */
	double fail_above;
};

/* As text, CSV or JSON, whichever the options name. */
bool diff_write(FILE *out, const struct profile *profile, const struct diff_options *options,
		struct error *error);
