/* Makes waiting time of whole waits, in place of the sums and parts that samples hold. */
#pragma once

#include "report/profile/profile.h"

/* Whether any input so far has waiting time. */
bool waits_are_recorded(const struct catalog *catalog);

/* False if the sample is left out. Running time stays as it is. */
bool single_waits_select(const struct catalog *catalog, struct sample *sample,
			 uint64_t min_duration);

/* Fails if the inputs that were read tell of none. */
bool single_waits_check(const struct profile *profile, struct error *error);
