#include "report/cli/live_view.h"

#include "base/number.h"
#include "report/cli/usage.h"
#include "report/tui/tui.h"

#include <errno.h>
#include <time.h>
#include <unistd.h>

#define DEFAULT_FADE_NS (10 * NS_PER_SECOND)
#define DEFAULT_REFRESH_NS NS_PER_SECOND
#define LEAST_TIME_NS (10 * NS_PER_MS)
#define MOST_TIME_NS (NS_PER_SECOND * 3600 * 24 * 366)
#define CLEAR_SCREEN "\033[H\033[2J"

enum {
	DEFAULT_ROW_LIMIT = 20
};

static bool parse_time(const char *text, uint64_t *nanoseconds, struct error *error)
{
	return number_parse_duration(text, nanoseconds, error) &&
	       ((*nanoseconds >= LEAST_TIME_NS && *nanoseconds <= MOST_TIME_NS) ||
		error_set(error, "the time must be between 10 ms and a year"));
}

bool live_view_take_option(struct options *options, int id, const char *value, struct error *error)
{
	switch (id) {
	case OPTION_FADE:
		return parse_time(value, &options->live.fade_ns, error);
	case OPTION_REFRESH:
		return parse_time(value, &options->live.refresh_ns, error);
	case OPTION_DURATION:
		return parse_time(value, &options->live.duration_ns, error);
	case OPTION_ENTRIES:
		return number_parse(value, 1, UINT32_MAX, &options->overhead.row_limit, error);
	case OPTION_QUIT_AT_END:
		return options->live.quits_at_end = true;
	default:
		return options->is_live = true;
	}
}

static bool refuse(struct error *error, const char *cause, const char *remedy)
{
	error_set(error, "%s", cause);
	return error_remedy(error, "%s", remedy);
}

static bool can_repeat(enum view view)
{
	return view == VIEW_TABLE || view == VIEW_HIERARCHY || view == VIEW_GROUP ||
	       view == VIEW_BUTTERFLY;
}

bool live_view_check_options(const struct options *options, struct error *error)
{
	const struct live_options *live = &options->live;
	const struct filter_options *filter = &options->filter;

	if (!options->is_live)
		return !(live->fade_ns || live->refresh_ns || live->duration_ns ||
			 options->overhead.row_limit) ||
		       refuse(error, "--fade, --refresh, --entries and --duration are for --live",
			      "add that, or narrow a report with --time or --percent-limit");
	if (options->load.inputs.count > 1)
		return refuse(error, "--live follows one recording", "name only one");
	if (!can_repeat(options->view) || options->output_path ||
	    options->output.format != FORMAT_TEXT)
		return refuse(error,
			      "--live shows only the table, --hierarchy, --group and --butterfly",
			      "leave it out to report on what is recorded so far");
	if (options->load.latency)
		return refuse(error, "--latency weighs the samples of a finished run",
			      "leave out it or --live");
	if (filter->times.count || filter->time_offsets.count || filter->time_shares.count)
		return refuse(error, "--live always shows the newest samples",
			      "use --fade SECONDS in place of --time");
	return true;
}

void live_view_fill_defaults(struct options *options)
{
	struct live_options *live = &options->live;
	struct overhead_options *overhead = &options->overhead;

	if (!options->is_live)
		return;
	live->may_slow = overhead->is_browsed && !live->refresh_ns && !live->fade_ns;
	live->fade_ns = live->fade_ns ?: DEFAULT_FADE_NS;
	live->refresh_ns = live->refresh_ns ?: DEFAULT_REFRESH_NS;
	/* A download would stop the view, and one that fails would be tried again and again. */
	options->load.naming.no_debuginfod = true;
	if (overhead->is_browsed)
		return;
	live->quits_at_end = true;
	if (options->view == VIEW_TABLE)
		overhead->row_limit = overhead->row_limit ?: DEFAULT_ROW_LIMIT;
	if (options->view == VIEW_TABLE && !overhead->tree.given &&
	    options->rows.children != CHOICE_YES) {
		overhead->tree.type = TREE_NONE;
		options->rows.children = CHOICE_NO;
	}
}

static void print_heading(const struct live *live, bool is_first)
{
	CLEANUP(buffer_fini) struct buffer span = { 0 };
	char clock[16] = "";
	struct tm local;

	if (localtime_r(&(time_t){ time(NULL) }, &local))
		strftime(clock, sizeof clock, "%T", &local);
	live_describe(live, &span);
	if (!is_first)
		fputs(isatty(STDOUT_FILENO) ? CLEAR_SCREEN : "\n", stdout);
	printf("# At %s, the %s\n", clock, buffer_text(&span));
}

static bool print_tables(struct live *live, const struct profile *profile,
			 const struct options *options, const struct rendering *rendering,
			 struct error *error)
{
	enum live_news news = LIVE_WOKEN;

	for (bool is_first = true; news != LIVE_FINISHED;) {
		news = live_wait(live, -1, error);
		if (news == LIVE_WOKEN)
			continue;
		if (news == LIVE_FAILED || !live_refresh(live, error))
			return false;
		print_heading(live, is_first);
		is_first = false;
		/* The reasons that a report gives for having none are about a whole run. */
		if (!profile->events.items[0].entries.count && !live_has_ended(live))
			puts("# No samples");
		else if (!dispatch_write(rendering, stdout, profile, options, error))
			return false;
		if (fflush(stdout) != 0)
			return errno == EPIPE ||
			       error_set_system(error, errno, "cannot write to standard output");
	}
	return true;
}

bool live_view_run(struct profile *profile, const struct options *options,
		   const struct rendering *rendering, struct error *error)
{
	const unsigned details = dispatch_details(rendering, options) & ~(unsigned)DETAIL_FEW_HOSTS;

	progress_init(&profile->progress, false);

	CLEANUP(live_freep)
	struct live *live = live_new(profile, &options->load, &options->live, details, error);

	if (!live)
		return false;
	if (options->overhead.is_browsed)
		return tui_run(stdout, profile, &options->overhead, live, error);
	return print_tables(live, profile, options, rendering, error);
}
