/* --diff: what got slower or faster since the base, and the gate of --fail-above. */
#pragma once

#include "report/cli/options.h"
#include "report/profile/profile.h"

#include <stdio.h>

/* As text, CSV or JSON, whichever the options name. */
bool diff_write(FILE *out, const struct profile *profile, const struct options *options,
		struct error *error);

/* False, with the worst growth as the error, if anything grew beyond noise and --fail-above. */
bool diff_passes_gate(const struct profile *profile, const struct options *options,
		      struct error *error);
