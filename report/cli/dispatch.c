#include "report/cli/dispatch.h"

#include "report/annotate/annotate.h"
#include "report/export/export.h"
#include "report/trace/trace.h"
#include "report/tui/tui.h"
#include "report/views/butterfly.h"
#include "report/views/coverage.h"
#include "report/views/diff.h"
#include "report/views/folded.h"
#include "report/views/overhead.h"
#include "report/views/summary.h"
#include "report/web/web.h"

#define AS(format) (1u << FORMAT_##format)
#define AS_TABLES (AS(TEXT) | AS(CSV) | AS(JSON))

enum {
	TIMED = DETAIL_THREADS | DETAIL_MOMENTS,
	PAGE = DETAIL_IDLE_APART | TIMED | DETAIL_LINES | DETAIL_FEW_HOSTS,
	BY_FUNCTION = DETAIL_IDLE_APART | DETAIL_JOINED_INLINES,
};

static bool format_is_among(enum format format, unsigned formats)
{
	return formats & 1u << format;
}

/* The samples of `cgrec --trace` are there for the analyses, unless an option asks about them. */
bool dispatch_shows_only_trace(const struct profile *profile, const struct options *options)
{
	if (!timeline_has_events(profile->trace) || options->view != VIEW_TABLE ||
	    !format_is_among(options->format, AS_TABLES | AS(HTML) | AS(CHROME)))
		return false;
	if (!profile->facts.samples_read || options->table)
		return true;
	vector_for_each(event, &profile->events)
		if (event->counter.kind != COUNTER_TRACEPOINT || event->counter.call_graph)
			return false;
	return *profile->facts.sampler && !options->sort_keys.count && !options->filter.event;
}

static bool write_table(FILE *out, const struct profile *profile, const struct options *options,
			struct error *error)
{
	if (dispatch_shows_only_trace(profile, options))
		return trace_write_overview(out, profile, options, error);
	if (options->format == FORMAT_TEXT) {
		trace_print_heading(out, profile->trace);
		overhead_write_text(out, profile, options);
	} else {
		overhead_write_fields(out, profile, options);
	}
	return true;
}

static const struct rendering renderings[] = {
	{ VIEW_TABLE, AS_TABLES, write_table, DETAIL_IDLE_APART, ALL_EVENTS },
	{ VIEW_TABLE, AS(FOLDED), folded_write, 0, FIRST_EVENT },
	{ VIEW_TABLE, AS(SCRIPT), script_write, TIMED, ALL_EVENTS },
	{ VIEW_TABLE, AS(PPROF), pprof_write, DETAIL_THREADS | DETAIL_LINES, FIRST_EVENT },
	{ VIEW_TABLE, AS(CALLGRIND), callgrind_write, DETAIL_LINES, FIRST_EVENT },
	{ VIEW_TABLE, AS(FIREFOX), firefox_write, TIMED | DETAIL_LINES, FIRST_EVENT },
	{ VIEW_TABLE, AS(CHROME), chrome_write, TIMED, FIRST_EVENT },
	{ VIEW_TABLE, AS(SVG), svg_write, DETAIL_IDLE_APART, FIRST_EVENT },
	{ VIEW_TABLE, AS(HTML), page_write, PAGE, ALL_EVENTS },
	{ VIEW_ANNOTATE, AS_TABLES, annotate_write, DETAIL_LINES, FIRST_EVENT },
	{ VIEW_BUTTERFLY, AS_TABLES, butterfly_write, BY_FUNCTION, FIRST_EVENT },
	{ VIEW_DIFF, AS_TABLES, diff_write, DETAIL_IDLE_APART, FIRST_EVENT },
	{ VIEW_DIFF, AS(SVG), svg_write, BY_FUNCTION, FIRST_EVENT },
	{ VIEW_DIFF, AS(HTML), page_write, BY_FUNCTION | DETAIL_LINES, FIRST_EVENT },
	{ VIEW_COVERAGE, AS_TABLES, coverage_write, DETAIL_UNCALLED | DETAIL_LINES, FIRST_EVENT },
	{ VIEW_ANALYSIS, AS_TABLES, trace_write_analysis, 0, ALL_EVENTS },
	{ VIEW_ANALYSIS, AS(CHROME), chrome_write, TIMED, FIRST_EVENT },
	{ VIEW_ANALYSIS, AS(HTML), page_write, PAGE, ALL_EVENTS },
	{ VIEW_SUMMARY, AS_TABLES, summary_write, DETAIL_IDLE_APART, ALL_EVENTS },
};

/* With no samples to browse, the text report says why. */
static bool browse(FILE *out, const struct profile *profile, const struct options *options,
		   struct error *error)
{
	vector_for_each(event, &profile->events)
		if (profile_has_samples(event) && !dispatch_shows_only_trace(profile, options))
			return tui_run(out, profile, options, error);
	return write_table(out, profile, options, error);
}

static const struct rendering browser = { VIEW_TABLE, AS(TEXT), browse,
					  DETAIL_IDLE_APART | DETAIL_THREADS | DETAIL_LINES |
						  DETAIL_FEW_HOSTS,
					  ALL_EVENTS };

void dispatch_choose_browser(struct options *options)
{
	if (!options->browser && options->view == VIEW_TABLE && tui_is_possible())
		options->browser = CHOICE_YES;
	options->no_pager |= options->browser == CHOICE_YES;
}

const struct rendering *dispatch_find(const struct options *options, struct error *error)
{
	CLEANUP(buffer_fini) struct buffer names = { 0 };
	unsigned formats = 0;

	if (options->browser == CHOICE_YES)
		return &browser;
	for (size_t i = 0; i < ARRAY_COUNT(renderings); i++) {
		if (renderings[i].view != options->view)
			continue;
		if (format_is_among(options->format, renderings[i].formats))
			return &renderings[i];
		formats |= renderings[i].formats;
	}
	for (enum format format = 0; format < FORMAT_COUNT; format++)
		if (format_is_among(format, formats))
			buffer_printf(&names, "%s%s", names.size ? ", " : "", format_names[format]);
	error_set(error, "%s cannot be written as %s", view_names[options->view],
		  format_names[options->format]);
	error_remedy(error, "its formats are %s", buffer_text(&names));
	return NULL;
}

/* Self goes to the symbol that holds the pc, so a flat table is the same without them. */
static bool needs_inlines(const struct options *options)
{
	const struct filter_options *filter = &options->filter;

	if (!format_is_among(options->format, AS_TABLES) || options->browser == CHOICE_YES ||
	    filter->focus || filter->ignore || filter->symbols.count ||
	    rows_details(options) & DETAIL_LINES || options_sort_by(options, SORT_ADDRESS))
		return true;
	if (options->view == VIEW_TABLE)
		return options->children != CHOICE_NO ||
		       (options->format == FORMAT_TEXT && options->tree.type != TREE_NONE);
	if (options->view == VIEW_DIFF)
		return options->children == CHOICE_YES;
	return options->view == VIEW_BUTTERFLY || options->view == VIEW_ANNOTATE;
}

unsigned dispatch_details(const struct rendering *rendering, const struct options *options)
{
	const bool is_overhead = rendering->view == VIEW_TABLE && rendering->formats & AS_TABLES;

	return rendering->details | (needs_inlines(options) ? 0 : DETAIL_NO_INLINES) |
	       (rendering->events == FIRST_EVENT && options->view != VIEW_DIFF
			? DETAIL_JOINED_PROBES
			: 0) |
	       (is_overhead && overhead_filters_rows(options) ? DETAIL_ALL_LEAVES : 0);
}
