/* Why a report is empty. */
#pragma once

#include "report/profile/profile.h"

/* Why the first event has no entry, as "cause; remedy". The caller frees it. */
char *no_samples_explain(const struct profile *profile);
