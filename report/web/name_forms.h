/*
 * Ever shorter forms of a long name. A script takes the longest that fits, since only it knows how
 * much room there is.
 */
#pragma once

#include "base/vector.h"

/* All zero is empty. */
struct name_forms {
	VECTOR(char *) list; /* longest first, and without the name itself */
};

void name_forms_init(struct name_forms *forms, const char *name);
void name_forms_fini(struct name_forms *forms);
