/* --coverage: which of the counted functions never ran, and the shares by file. */
#pragma once

#include "report/format/output.h"
#include "report/profile/profile.h"

#include <stdio.h>

/* As text, CSV or JSON, whichever the options name. It needs DETAIL_UNCALLED and DETAIL_LINES. */
bool coverage_write(FILE *out, const struct profile *profile, const struct output_options *options,
		    struct error *error);
