#include "record/check.h"
#include "record/output/control.h"
#include "record/perf/event_listing.h"
#include "record/session.h"
#include "record/stat/stat.h"
#include "record/target/command.h"

#include <fcntl.h>
#include <unistd.h>

int memory_exhausted_status(void)
{
	return EXIT_CGREC_FAILED;
}

/* Else our messages could land in the recording. The command still finds them closed. */
static void fill_closed_standard_descriptors(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0)
			open("/dev/null", O_RDONLY | O_CLOEXEC);
}

/* Whoever waits for the end of a pipe that --start inherited would wait until --shutdown. */
static void close_inherited_descriptors(void)
{
	CLEANUP(vector_fini) id_list open = { 0 };

	id_list_read_folder("/proc/self/fd", &open);
	vector_for_each(fd, &open)
		if (*fd > STDERR_FILENO)
			close((int)*fd);
}

static bool record_in_background(struct record_options *options, int *status, struct error *error)
{
	if (!options->command)
		close_inherited_descriptors();

	CLEANUP(background_freep)
	struct background *background = background_start(options->output.path, error);

	if (background)
		*status = session_run(options, background);
	return background;
}

static bool act(struct record_options *options, int argc, char *const *argv, int *status,
		struct error *error)
{
	switch (options->action) {
	case ACTION_RECORD:
		*status = session_run(options, NULL);
		break;
	case ACTION_START:
		return record_in_background(options, status, error);
	case ACTION_CONTROL:
		return control_ask(options->output.path, options->request, status, error);
	case ACTION_LIST_EVENTS:
		return event_listing_print(options->command, error);
	case ACTION_STAT:
		*status = stat_run(argc, argv);
		break;
	case ACTION_CHECK:
		check_print();
		break;
	case ACTION_NOTHING:
		break;
	}
	return true;
}

int main(int argc, char **argv)
{
	CLEANUP(record_options_fini) struct record_options options = { 0 };
	struct error error;
	int status = 0;

	fill_closed_standard_descriptors();
	if (record_options_parse(&options, argc, argv, &error) &&
	    act(&options, argc, argv, &status, &error))
		return status;
	error_print(&error);
	return EXIT_CGREC_FAILED;
}
