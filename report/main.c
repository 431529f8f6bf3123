/* cgreport: reads recordings and traces, and shows or exports them. */
#include "report/destination.h"
#include "report/dispatch.h"
#include "report/load.h"

#include <signal.h>

enum status {
	STATUS_SUCCESS = 0,
	STATUS_FAILURE = 1,
	STATUS_USAGE = 2,
};

static enum status report(const struct options *options, struct error *error)
{
	const struct rendering *rendering = dispatch_find(options, error);

	if (!rendering)
		return STATUS_USAGE;

	CLEANUP(profile_freep) struct profile *profile = profile_new(&options->search);
	CLEANUP(destination_fini) struct destination destination = { 0 };

	if (!destination_check(options, error) ||
	    !load_profile(profile, options, dispatch_details(rendering, options), error) ||
	    !destination_open(&destination, options, error) ||
	    !rendering->write(destination.stream, profile, options, error) ||
	    !destination_commit(&destination, error))
		return STATUS_FAILURE;
	return STATUS_SUCCESS;
}

int main(int argc, char **argv)
{
	CLEANUP(options_fini) struct options options = { 0 };
	struct error error;
	const enum cli_result result = options_parse(&options, argc, argv, &error);
	enum status status = STATUS_USAGE;

	if (result == CLI_ANSWERED)
		return STATUS_SUCCESS;
	/* As errors of a write, these leave no half-written file behind. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	if (result == CLI_DONE)
		status = report(&options, &error);
	if (status != STATUS_SUCCESS)
		error_print(&error);
	return (int)status;
}
