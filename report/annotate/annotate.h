/* --annotate FUNCTION: every function of that name that has samples, heaviest first. */
#pragma once

#include "report/cli/options.h"
#include "report/profile/profile.h"

#include <stdio.h>

/* As text, CSV or JSON, whichever the options ask. Wants lines. */
bool annotate_write(FILE *out, const struct profile *profile, const struct options *options,
		    struct error *error);
