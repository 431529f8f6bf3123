#include "base/text.h"
#include "image/files/cache_folder.h"
#include "record/check.h"
#include "record/output/control.h"
#include "record/perf/event_listing.h"
#include "record/remote/agent.h"
#include "record/remote/client.h"
#include "record/remote/link.h"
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

static bool act(struct record_options *options, int *status, struct error *error)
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
	case ACTION_CHECK:
		check_print();
		break;
	case ACTION_STAT:
	case ACTION_NOTHING:
		break;
	}
	return true;
}

static int run_remotely(const struct record_options *options, char *const *argv)
{
	const bool records = options->action == ACTION_RECORD;

	return remote_run(&(struct remote_job){ .destination = options->remote,
						.argv = argv,
						.has_command = records && options->command,
						.fetches_files = !options->no_cache,
						.recording = records ? &options->output : NULL });
}

/* `result_path` is given on the board of --remote, whose host keeps the file and the binaries. */
static int run(int argc, char *const *argv, const char *result_path)
{
	CLEANUP(record_options_fini) struct record_options options = { 0 };
	struct error error;
	int status = 0;

	if (!record_options_parse(&options, argc, argv, &error)) {
		error_print(&error);
		return EXIT_CGREC_FAILED;
	}
	if (options.action == ACTION_STAT)
		return stat_run(argc, argv, result_path);
	if (result_path) {
		options.output.reported_path = options.output.path;
		options.output.path = result_path;
		cache_forbid_recorder();
	} else if (options.remote && options.action != ACTION_NOTHING) {
		return run_remotely(&options, argv);
	}
	if (act(&options, &status, &error))
		return status;
	error_print(&error);
	return EXIT_CGREC_FAILED;
}

int main(int argc, char **argv)
{
	fill_closed_standard_descriptors();
	if (argc == 2 && text_equal(argv[1], AGENT_OPTION))
		return agent_run(argv[0], run);
	return run(argc, argv, NULL);
}
