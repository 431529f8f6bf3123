/* --group: the events side by side in one table, each also as a ratio to the first. */
#pragma once

#include "report/views/overhead.h"

/* Of self weights, unless --children is given. */
void group_write(FILE *out, const struct profile *profile, const struct overhead_options *options);
