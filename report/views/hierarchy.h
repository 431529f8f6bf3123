/* --hierarchy: self time by the first sort key, and under each of its values by the next. */
#pragma once

#include "report/views/overhead.h"

void hierarchy_write(FILE *out, const struct profile *profile,
		     const struct overhead_options *options);
