/* cgreport --live: its options, and a view again at each refresh, as text or in the browser. */
#pragma once

#include "report/cli/dispatch.h"

bool live_view_take_option(struct options *options, int id, const char *value, struct error *error);
bool live_view_check_options(const struct options *options, struct error *error);

/* Once it is settled whether the browser is used. */
void live_view_fill_defaults(struct options *options);

bool live_view_run(struct profile *profile, const struct options *options,
		   const struct rendering *rendering, struct error *error);
