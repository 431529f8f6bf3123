/* One recording from start to end: when sampling is on, when it ends, and cgrec's exit status. */
#pragma once

#include "record/options.h"

/* Prints its own messages, and returns the exit status. `background` may be NULL. */
int session_run(struct record_options *options, struct background *background);
