/* Finds the frames that only start a program or thread, such as _start, which brief views fold. */
#pragma once

#include "report/profile/profile.h"

struct start_up {
	uint8_t *paths;	 /* by path: its depth if it holds nothing but such frames, else 0 */
	bool *functions; /* by function: it is one of them by name, or wherever it occurs */
};

void start_up_init(struct start_up *start_up, const struct profile *profile);
void start_up_fini(struct start_up *start_up);
