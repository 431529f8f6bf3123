/* Reads the inputs that the options name, and makes the profile of them. */
#pragma once

#include "report/cli/options.h"
#include "report/profile/profile.h"

/* `details` is a set of enum detail. */
bool load_profile(struct profile *profile, const struct options *options, unsigned details,
		  struct error *error);
