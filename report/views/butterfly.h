/* --butterfly: for each function, its callers above and its callees below. */
#pragma once

#include "report/cli/options.h"
#include "report/profile/profile.h"

#include <stdio.h>

/* As text, CSV or JSON, whichever the options name. */
bool butterfly_write(FILE *out, const struct profile *profile, const struct options *options,
		     struct error *error);
