/* --summary: what the inputs hold, how good it is, and what is missing. */
#pragma once

#include "report/options.h"
#include "report/profile.h"

#include <stdio.h>

bool summary_write_text(FILE *out, const struct profile *profile, const struct options *options,
			struct error *error);
bool summary_write_csv(FILE *out, const struct profile *profile, const struct options *options,
		       struct error *error);
bool summary_write_json(FILE *out, const struct profile *profile, const struct options *options,
			struct error *error);
