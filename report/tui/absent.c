/* Stands in for the browser in a build without ncurses. */
#include "report/tui/tui.h"

bool tui_is_possible(void)
{
	return false;
}

bool tui_run(FILE *out, const struct profile *profile, const struct overhead_options *options,
	     struct live *live, struct error *error)
{
	(void)out, (void)profile, (void)options, (void)live;
	error_set(error, "this cgreport was built without ncurses");
	return error_remedy(error, "use --stdio, or install libncurses-dev (Fedora: ncurses-devel) "
				   "and build again");
}
