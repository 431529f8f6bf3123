/* cgreport: reads recordings and traces, and shows or exports them. */
#include "base/file.h"
#include "base/phase.h"
#include "base/text.h"
#include "image/files/cache.h"
#include "report/cli/base_files.h"
#include "report/cli/destination.h"
#include "report/cli/dispatch.h"
#include "report/cli/live_view.h"
#include "report/load/load.h"
#include "report/load/pack.h"
#include "report/profile/header.h"
#include "report/profile/not_sampled.h"
#include "report/trace/trace.h"
#include "report/views/gate.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

enum status {
	STATUS_SUCCESS = 0,
	STATUS_FAILURE = 1,
	STATUS_USAGE = 2,
	STATUS_GATE_FAILED = 3,
};

static void note_interrupt(int number)
{
	static const char message[] =
		"\ncgreport: waiting for the input to end; Ctrl-C again quits\n";
	const int code = errno;

	(void)number;
	file_write_all(STDERR_FILENO, message, sizeof message - 1);
	errno = code;
}

/* Ctrl-C is how a recorder that writes to our pipe is ended, and its samples are then wanted. */
static void outlive_one_interrupt(const struct options *options)
{
	struct sigaction action;
	struct stat status;

	if (fstat(STDIN_FILENO, &status) != 0 || !S_ISFIFO(status.st_mode) ||
	    sigaction(SIGINT, NULL, &action) != 0 || action.sa_handler == SIG_IGN)
		return;
	action = (struct sigaction){ .sa_handler = note_interrupt,
				     .sa_flags = (int)(SA_RESETHAND | SA_RESTART) };
	vector_for_each(path, &options->load.inputs)
		if (text_equal(*path, "-"))
			sigaction(SIGINT, &action, NULL);
}

static bool manage_cache(const struct options *options, struct error *error)
{
	static bool (*const actions[])(FILE *, struct error *) = {
		[CACHE_LIST] = cache_list,
		[CACHE_PRUNE] = cache_prune,
		[CACHE_CLEAR] = cache_clear,
	};
	CLEANUP(destination_fini) struct destination destination = { 0 };

	return destination_open(&destination, options, error) &&
	       actions[options->cache_action](destination.stream, error) &&
	       destination_commit(&destination, error);
}

static struct profile *begin_profile(const struct options *options)
{
	struct profile *profile = profile_new(&options->search);

	progress_init(&profile->progress, !options->output.quiet);
	profile->intel_syntax = options->intel_syntax;
	return profile;
}

static bool pack(const struct options *options, struct error *error)
{
	CLEANUP(profile_freep) struct profile *profile = begin_profile(options);
	CLEANUP(destination_fini) struct destination destination = { 0 };
	CLEANUP(buffer_fini) struct buffer recording = { 0 };

	if (!pack_inputs(&recording, profile, &options->load, error) ||
	    !destination_open(&destination, options, error))
		return false;
	fwrite(recording.bytes, 1, recording.size, destination.stream);
	return destination_commit(&destination, error);
}

/* A timeline has no place for time that is known only as a sum. */
static void warn_of_weights(const struct profile *profile, enum format format)
{
	const size_t count = format == FORMAT_SCRIPT ? profile->events.count : 1;

	if (format != FORMAT_SCRIPT && format != FORMAT_FIREFOX && format != FORMAT_CHROME)
		return;
	for (const struct profile_event *event = profile->events.items;
	     event < profile->events.items + count; event++) {
		const uint64_t value = profile_value_with(event, ENTRY_NOT_SAMPLED);
		AUTO_FREE char *text = value ? not_sampled_describe(profile, event, value) : NULL;

		if (text)
			print_notice("the %s format cannot hold " NOT_SAMPLED_NAME
				     " and leaves it out. %s",
				     format_names[format], text);
		if (format == FORMAT_SCRIPT && event->is_uneven)
			print_notice("the periods of '%s' vary; for a tool that ignores periods, "
				     "use --format folded",
				     event->name);
	}
}

/* Go's compiler counts the line of a call from the first line of its function. */
static void warn_of_first_lines(const struct profile *profile)
{
	bool is_go = false;

	vector_for_each(location, &profile->locations) {
		const char *name = profile_function(profile, location->function)->name;

		if (location->line && text_starts_with(name, "main.")) {
			if (location->start_line)
				return;
			is_go = true;
		}
	}
	if (is_go)
		print_notice(
			"go build -pgo needs the first line of each function, which a --pack file "
			"and --no-inline lack; for it, export the recording itself, with inlines");
}

/* Says on stderr what a format with no header cannot. */
static void warn_of_omissions(const struct profile *profile, const struct options *options,
			      const struct rendering *rendering)
{
	const struct profile_event *first = &profile->events.items[0];

	if (options->output.quiet)
		header_warn_of_loss(profile);
	if (options->output.quiet || options->view == VIEW_ANALYSIS ||
	    options->view == VIEW_LONGEST || dispatch_shows_only_trace(profile, options))
		return;
	if (rendering->events == FIRST_EVENT && profile->events.count > 1)
		print_notice("this is event '%s'; --event picks another of the %zu, such as '%s'",
			     first->name, profile->events.count, first[1].name);
	if (options->output.format != FORMAT_TEXT &&
	    (options->view != VIEW_SUMMARY || options->output.format == FORMAT_CSV))
		header_warn(profile);
	warn_of_weights(profile, options->output.format);
	if (options->output.format == FORMAT_PPROF)
		warn_of_first_lines(profile);
}

static enum status judge(const struct profile *profile, const struct options *options,
			 struct error *error)
{
	static const enum status statuses[] = {
		[GATE_PASSED] = STATUS_SUCCESS,
		[GATE_FAILED] = STATUS_GATE_FAILED,
		[GATE_UNDECIDED] = STATUS_FAILURE,
	};

	return statuses[gate_judge(profile, &options->diff, error)];
}

/* Any other output than a file may end up on the terminal, as through a pager. */
static bool render(FILE *out, struct profile *profile, const struct options *options,
		   const struct rendering *rendering, struct error *error)
{
	CLEANUP(phase_end) struct phase phase = { 0 };
	struct stat status;

	if (fstat(fileno(out), &status) == 0 && S_ISREG(status.st_mode))
		phase_begin(&phase, &profile->progress, "writing the report");
	return dispatch_write(rendering, out, profile, options, error);
}

static enum status report(const struct options *options, const struct rendering *rendering,
			  struct error *error)
{
	CLEANUP(loaded_profile_freep) struct profile *profile = begin_profile(options);
	CLEANUP(destination_fini) struct destination destination = { 0 };

	if (!load_profile(profile, &options->load, dispatch_details(rendering, options), error))
		return STATUS_FAILURE;
	warn_of_omissions(profile, options, rendering);
	if (!destination_open(&destination, options, error) ||
	    !render(destination.stream, profile, options, rendering, error) ||
	    !destination_commit(&destination, error))
		return STATUS_FAILURE;
	return options->diff.gated ? judge(profile, options, error) : STATUS_SUCCESS;
}

static enum status run(const struct options *options, struct error *error)
{
	const struct rendering *rendering = NULL;

	if (!trace_check_options(&options->trace, error))
		return STATUS_USAGE;
	if (options->view != VIEW_CACHE && options->view != VIEW_PACK &&
	    !(rendering = dispatch_find(options, error)))
		return STATUS_USAGE;
	if (!destination_check(options, error))
		return STATUS_FAILURE;
	if (options->is_live) {
		CLEANUP(profile_freep) struct profile *profile = begin_profile(options);

		return live_view_run(profile, options, rendering, error) ? STATUS_SUCCESS
									 : STATUS_FAILURE;
	}
	outlive_one_interrupt(options);
	if (rendering)
		return report(options, rendering, error);
	if (options->view == VIEW_CACHE ? manage_cache(options, error) : pack(options, error))
		return STATUS_SUCCESS;
	return STATUS_FAILURE;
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
	if (result == CLI_DONE && base_files_expand(&options, &error)) {
		dispatch_choose_browser(&options);
		live_view_fill_defaults(&options);
		status = run(&options, &error);
	}
	if (status != STATUS_SUCCESS)
		error_print(&error);
	return (int)status;
}
