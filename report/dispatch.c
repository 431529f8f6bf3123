#include "report/dispatch.h"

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

enum {
	TIMED = DETAIL_THREADS | DETAIL_MOMENTS,
};

/* The samples of `cgrec --trace` are there for the analyses, unless an option asks about them. */
bool dispatch_shows_only_trace(const struct profile *profile, const struct options *options)
{
	const enum format format = options->format;

	if (!timeline_has_events(profile->trace) || options->view != VIEW_TABLE ||
	    (format > FORMAT_JSON && format != FORMAT_HTML && format != FORMAT_CHROME))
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
	if (options->format == FORMAT_CSV)
		return overhead_write_csv(out, profile, options, error);
	if (options->format == FORMAT_JSON)
		return overhead_write_json(out, profile, options, error);
	trace_print_heading(out, profile->trace);
	return overhead_write_text(out, profile, options, error);
}

static const struct rendering renderings[] = {
	{ VIEW_TABLE, FORMAT_TEXT, write_table, DETAIL_IDLE_APART, ALL_EVENTS },
	{ VIEW_TABLE, FORMAT_CSV, write_table, DETAIL_IDLE_APART, ALL_EVENTS },
	{ VIEW_TABLE, FORMAT_JSON, write_table, DETAIL_IDLE_APART, ALL_EVENTS },
	{ VIEW_TABLE, FORMAT_FOLDED, folded_write, 0, FIRST_EVENT },
	{ VIEW_TABLE, FORMAT_SCRIPT, script_write, TIMED, ALL_EVENTS },
	{ VIEW_TABLE, FORMAT_PPROF, pprof_write, DETAIL_THREADS | DETAIL_LINES, FIRST_EVENT },
	{ VIEW_TABLE, FORMAT_CALLGRIND, callgrind_write, DETAIL_LINES, FIRST_EVENT },
	{ VIEW_TABLE, FORMAT_FIREFOX, firefox_write, TIMED | DETAIL_LINES, FIRST_EVENT },
	{ VIEW_TABLE, FORMAT_CHROME, chrome_write, TIMED, FIRST_EVENT },
	{ VIEW_TABLE, FORMAT_SVG, svg_write, DETAIL_IDLE_APART, FIRST_EVENT },
	{ VIEW_TABLE, FORMAT_HTML, page_write, DETAIL_IDLE_APART | TIMED | DETAIL_LINES,
	  ALL_EVENTS },
	{ VIEW_ANNOTATE, FORMAT_TEXT, annotate_write, DETAIL_LINES, FIRST_EVENT },
	{ VIEW_ANNOTATE, FORMAT_CSV, annotate_write, DETAIL_LINES, FIRST_EVENT },
	{ VIEW_ANNOTATE, FORMAT_JSON, annotate_write, DETAIL_LINES, FIRST_EVENT },
	{ VIEW_BUTTERFLY, FORMAT_TEXT, butterfly_write, DETAIL_IDLE_APART | DETAIL_JOINED_INLINES,
	  FIRST_EVENT },
	{ VIEW_BUTTERFLY, FORMAT_CSV, butterfly_write, DETAIL_IDLE_APART | DETAIL_JOINED_INLINES,
	  FIRST_EVENT },
	{ VIEW_BUTTERFLY, FORMAT_JSON, butterfly_write, DETAIL_IDLE_APART | DETAIL_JOINED_INLINES,
	  FIRST_EVENT },
	{ VIEW_DIFF, FORMAT_TEXT, diff_write, DETAIL_IDLE_APART, FIRST_EVENT },
	{ VIEW_DIFF, FORMAT_CSV, diff_write, DETAIL_IDLE_APART, FIRST_EVENT },
	{ VIEW_DIFF, FORMAT_JSON, diff_write, DETAIL_IDLE_APART, FIRST_EVENT },
	{ VIEW_DIFF, FORMAT_SVG, svg_write, DETAIL_IDLE_APART | DETAIL_JOINED_INLINES,
	  FIRST_EVENT },
	{ VIEW_DIFF, FORMAT_HTML, page_write,
	  DETAIL_IDLE_APART | DETAIL_JOINED_INLINES | DETAIL_LINES, FIRST_EVENT },
	{ VIEW_COVERAGE, FORMAT_TEXT, coverage_write, DETAIL_UNCALLED | DETAIL_LINES, FIRST_EVENT },
	{ VIEW_COVERAGE, FORMAT_CSV, coverage_write, DETAIL_UNCALLED | DETAIL_LINES, FIRST_EVENT },
	{ VIEW_COVERAGE, FORMAT_JSON, coverage_write, DETAIL_UNCALLED | DETAIL_LINES, FIRST_EVENT },
	{ VIEW_ANALYSIS, FORMAT_TEXT, trace_write_analysis, 0, ALL_EVENTS },
	{ VIEW_ANALYSIS, FORMAT_CSV, trace_write_analysis, 0, ALL_EVENTS },
	{ VIEW_ANALYSIS, FORMAT_JSON, trace_write_analysis, 0, ALL_EVENTS },
	{ VIEW_ANALYSIS, FORMAT_CHROME, chrome_write, TIMED, FIRST_EVENT },
	{ VIEW_ANALYSIS, FORMAT_HTML, page_write, DETAIL_IDLE_APART | TIMED | DETAIL_LINES,
	  ALL_EVENTS },
	{ VIEW_SUMMARY, FORMAT_TEXT, summary_write_text, DETAIL_IDLE_APART, ALL_EVENTS },
	{ VIEW_SUMMARY, FORMAT_CSV, summary_write_csv, DETAIL_IDLE_APART, ALL_EVENTS },
	{ VIEW_SUMMARY, FORMAT_JSON, summary_write_json, DETAIL_IDLE_APART, ALL_EVENTS },
};

/* With no samples to browse, the text report says why. */
static bool browse(FILE *out, const struct profile *profile, const struct options *options,
		   struct error *error)
{
	vector_for_each(event, &profile->events)
		if (event->entries.count && !dispatch_shows_only_trace(profile, options))
			return tui_run(out, profile, options, error);
	return renderings[0].write(out, profile, options, error);
}

static const struct rendering browser = { VIEW_TABLE, FORMAT_TEXT, browse,
					  DETAIL_IDLE_APART | DETAIL_THREADS | DETAIL_LINES,
					  ALL_EVENTS };

void dispatch_choose_browser(struct options *options)
{
	if (!options->browser && options->view == VIEW_TABLE && tui_is_possible())
		options->browser = CHOICE_YES;
	options->no_pager |= options->browser == CHOICE_YES;
}

const struct rendering *dispatch_find(const struct options *options, struct error *error)
{
	CLEANUP(buffer_fini) struct buffer formats = { 0 };

	if (options->browser == CHOICE_YES)
		return &browser;
	for (size_t i = 0; i < ARRAY_COUNT(renderings); i++) {
		if (renderings[i].view != options->view)
			continue;
		if (renderings[i].format == options->format)
			return &renderings[i];
		buffer_printf(&formats, "%s%s", formats.size ? ", " : "",
			      format_names[renderings[i].format]);
	}
	error_fill(error, 0, "%s cannot be written as %s", view_names[options->view],
		   format_names[options->format]);
	error_fill_remedy(error, "its formats are %s", buffer_text(&formats));
	return NULL;
}

/* Self goes to the symbol that holds the pc, so a flat table is the same without them. */
static bool needs_inlines(const struct options *options)
{
	const struct filter_options *filter = &options->filter;

	if (options->format > FORMAT_JSON || options->browser == CHOICE_YES || filter->focus ||
	    filter->ignore || filter->symbols.count || rows_details(options) & DETAIL_LINES ||
	    options_sort_by(options, SORT_ADDRESS))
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
	const bool is_overhead = rendering->view == VIEW_TABLE && rendering->format <= FORMAT_JSON;

	return rendering->details | rows_details(options) |
	       (needs_inlines(options) ? 0 : DETAIL_NO_INLINES) |
	       (rendering->events == FIRST_EVENT && options->view != VIEW_DIFF
			? DETAIL_JOINED_PROBES
			: 0) |
	       (is_overhead && overhead_filters_rows(options) ? DETAIL_ALL_LEAVES : 0);
}
