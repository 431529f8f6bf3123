#include "report/cli/dispatch.h"

#include "report/annotate/annotate.h"
#include "report/export/export.h"
#include "report/export/script.h"
#include "report/trace/analyses/analyses.h"
#include "report/trace/trace.h"
#include "report/tui/tui.h"
#include "report/views/butterfly.h"
#include "report/views/coverage.h"
#include "report/views/diff.h"
#include "report/views/folded.h"
#include "report/views/group.h"
#include "report/views/hierarchy.h"
#include "report/views/overhead.h"
#include "report/views/summary.h"
#include "report/web/web.h"

#define AS(format) (1u << FORMAT_##format)
#define AS_TABLES (AS(TEXT) | AS(CSV) | AS(JSON))

enum {
	TIMED = DETAIL_THREADS | DETAIL_MOMENTS,
	PAGE = DETAIL_IDLE_APART | TIMED | DETAIL_LINES | DETAIL_FEW_HOSTS | DETAIL_WHOLE_HEAP |
	       DETAIL_HEAP_HISTORY,
	BY_FUNCTION = DETAIL_IDLE_APART | DETAIL_JOINED_INLINES,
	ACROSS_BUILDS = DETAIL_UNIQUE_NAMES | DETAIL_JOINED_CLONES,
};

static bool format_is_among(enum format format, unsigned formats)
{
	return formats & 1u << format;
}

/* The samples of `cgrec --trace` are there for the analyses, unless an option asks about them. */
bool dispatch_shows_only_trace(const struct profile *profile, const struct options *options)
{
	if (!timeline_has_events(profile->trace) || options->view != VIEW_TABLE ||
	    !format_is_among(options->output.format, AS_TABLES | AS(HTML) | AS(CHROME)))
		return false;
	if (!profile->facts.samples_read || options->trace.table)
		return true;
	vector_for_each(event, &profile->events)
		if (!profile_traits(event)->is_trace || event->counter.call_graph)
			return false;
	return *profile->facts.sampler && !options->rows.sort_keys.count && !options->filter.event;
}

static bool write_table(FILE *out, const struct profile *profile, const struct options *options,
			struct error *error)
{
	if (dispatch_shows_only_trace(profile, options))
		return trace_write_overview(out, profile, &options->trace, error);
	if (options->output.format == FORMAT_TEXT) {
		trace_print_heading(out, profile->trace);
		overhead_write_text(out, profile, &options->overhead);
	} else {
		overhead_write_fields(out, profile, &options->overhead);
	}
	return true;
}

static bool write_hierarchy(FILE *out, const struct profile *profile, const struct options *options,
			    struct error *error)
{
	(void)error;
	hierarchy_write(out, profile, &options->overhead);
	return true;
}

static bool write_group(FILE *out, const struct profile *profile, const struct options *options,
			struct error *error)
{
	(void)error;
	group_write(out, profile, &options->overhead);
	return true;
}

static bool write_script(FILE *out, const struct profile *profile, const struct options *options,
			 struct error *error)
{
	return script_write(out, profile, options->script_fields, options->script_hides_callers,
			    error);
}

static bool write_svg(FILE *out, const struct profile *profile, const struct options *options,
		      struct error *error)
{
	return svg_write(out, profile, &options->web, error);
}

static bool write_page(FILE *out, const struct profile *profile, const struct options *options,
		       struct error *error)
{
	return page_write(out, profile, &options->web, error);
}

static bool write_annotate(FILE *out, const struct profile *profile, const struct options *options,
			   struct error *error)
{
	return annotate_write(out, profile, &options->annotate, error);
}

static bool write_butterfly(FILE *out, const struct profile *profile, const struct options *options,
			    struct error *error)
{
	return butterfly_write(out, profile, &options->butterfly, error);
}

static bool write_diff(FILE *out, const struct profile *profile, const struct options *options,
		       struct error *error)
{
	return diff_write(out, profile, &options->diff, error);
}

static bool write_coverage(FILE *out, const struct profile *profile, const struct options *options,
			   struct error *error)
{
	return coverage_write(out, profile, &options->output, error);
}

static bool write_analysis(FILE *out, const struct profile *profile, const struct options *options,
			   struct error *error)
{
	return trace_write_analysis(out, profile, &options->trace, error);
}

static bool write_longest(FILE *out, const struct profile *profile, const struct options *options,
			  struct error *error)
{
	return trace_write_longest(out, profile, &options->trace, error);
}

static bool write_summary(FILE *out, const struct profile *profile, const struct options *options,
			  struct error *error)
{
	return summary_write(out, profile, &options->trace, error);
}

static const struct rendering renderings[] = {
	{ VIEW_TABLE, AS_TABLES, DETAIL_IDLE_APART, ALL_EVENTS, .write = write_table },
	{ VIEW_TABLE, AS(FOLDED), 0, FIRST_EVENT, .export = folded_write },
	{ VIEW_TABLE, AS(SCRIPT), TIMED, ALL_EVENTS, .write = write_script },
	{ VIEW_TABLE, AS(PPROF), DETAIL_THREADS | DETAIL_LINES | DETAIL_WHOLE_HEAP, FIRST_EVENT,
	  .export = pprof_write },
	{ VIEW_TABLE, AS(CALLGRIND), DETAIL_LINES, FIRST_EVENT, .export = callgrind_write },
	{ VIEW_TABLE, AS(FIREFOX), TIMED | DETAIL_LINES, FIRST_EVENT, .export = firefox_write },
	{ VIEW_TABLE, AS(CHROME), TIMED, FIRST_EVENT, .export = chrome_write },
	{ VIEW_TABLE, AS(LLVM_SAMPLE), DETAIL_NO_INLINES, FIRST_EVENT,
	  .export = llvm_sample_write },
	{ VIEW_TABLE, AS(SVG), DETAIL_IDLE_APART, FIRST_EVENT, .write = write_svg },
	{ VIEW_TABLE, AS(HTML), PAGE, ALL_EVENTS, .write = write_page },
	{ VIEW_GROUP, AS(TEXT), DETAIL_IDLE_APART, ALL_EVENTS, .write = write_group },
	{ VIEW_HIERARCHY, AS(TEXT), DETAIL_IDLE_APART, ALL_EVENTS, .write = write_hierarchy },
	{ VIEW_ANNOTATE, AS_TABLES, DETAIL_LINES, FIRST_EVENT, .write = write_annotate },
	{ VIEW_BUTTERFLY, AS_TABLES, BY_FUNCTION | DETAIL_UNIQUE_NAMES, FIRST_EVENT,
	  .write = write_butterfly },
	{ VIEW_DIFF, AS_TABLES, DETAIL_IDLE_APART | ACROSS_BUILDS, FIRST_EVENT,
	  .write = write_diff },
	{ VIEW_DIFF, AS(SVG), BY_FUNCTION | ACROSS_BUILDS, FIRST_EVENT, .write = write_svg },
	{ VIEW_DIFF, AS(HTML), BY_FUNCTION | DETAIL_LINES | ACROSS_BUILDS, FIRST_EVENT,
	  .write = write_page },
	{ VIEW_COVERAGE, AS_TABLES, DETAIL_UNCALLED | DETAIL_LINES, FIRST_EVENT,
	  .write = write_coverage },
	{ VIEW_ANALYSIS, AS_TABLES, 0, ALL_EVENTS, .write = write_analysis },
	{ VIEW_ANALYSIS, AS(CHROME), TIMED, FIRST_EVENT, .export = chrome_write },
	{ VIEW_ANALYSIS, AS(HTML), PAGE, ALL_EVENTS, .write = write_page },
	{ VIEW_LONGEST, AS_TABLES, TIMED | DETAIL_LINES, ALL_EVENTS, .write = write_longest },
	{ VIEW_SUMMARY, AS_TABLES, DETAIL_IDLE_APART, ALL_EVENTS, .write = write_summary },
};

/* With no samples to browse, the text report says why. */
static bool browse(FILE *out, const struct profile *profile, const struct options *options,
		   struct error *error)
{
	vector_for_each(event, &profile->events)
		if (profile_has_samples(event) && !dispatch_shows_only_trace(profile, options))
			return tui_run(out, profile, &options->overhead, NULL, error);
	return write_table(out, profile, options, error);
}

static const struct rendering browser = {
	.view = VIEW_TABLE,
	.formats = AS(TEXT),
	.details = DETAIL_IDLE_APART | DETAIL_THREADS | DETAIL_LINES | DETAIL_FEW_HOSTS,
	.events = ALL_EVENTS,
	.write = browse,
};

void dispatch_choose_browser(struct options *options)
{
	if (!options->browser && options->view == VIEW_TABLE && tui_is_possible())
		options->browser = CHOICE_YES;
	options->overhead.is_browsed = options->browser == CHOICE_YES;
	options->no_pager |= options->overhead.is_browsed;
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
		if (format_is_among(options->output.format, renderings[i].formats))
			return &renderings[i];
		formats |= renderings[i].formats;
	}
	for (enum format format = 0; format < FORMAT_COUNT; format++)
		if (format_is_among(format, formats))
			buffer_printf(&names, "%s%s", names.size ? ", " : "", format_names[format]);
	error_set(error, "%s cannot be written as %s", view_names[options->view],
		  format_names[options->output.format]);
	error_remedy(error, "its formats are %s", buffer_text(&names));
	return NULL;
}

bool dispatch_write(const struct rendering *rendering, FILE *out, const struct profile *profile,
		    const struct options *options, struct error *error)
{
	if (rendering->view == VIEW_ANALYSIS && !(rendering->formats & AS_TABLES) &&
	    !analyses_check(profile->trace, &options->trace, error))
		return false;
	return rendering->write ? rendering->write(out, profile, options, error)
				: rendering->export(out, profile, error);
}

/* Scripts rely on that meaning of the fields, and a comparison has one verdict in all formats. */
static bool gives_self_to_symbol(const struct options *options)
{
	return options->view == VIEW_DIFF ||
	       format_is_among(options->output.format, AS(CSV) | AS(JSON));
}

/* Where self goes to the symbol that holds the pc, a flat table is the same without them. */
static bool needs_inlines(const struct options *options)
{
	const struct filter_options *filter = &options->filter;

	if (!format_is_among(options->output.format, AS_TABLES) || options->browser == CHOICE_YES ||
	    filter->focus || filter->ignore || filter->symbols.count ||
	    options->load.required_details & DETAIL_LINES ||
	    row_options_sort_by(&options->rows, SORT_ADDRESS))
		return true;
	if (options->view == VIEW_TABLE)
		return options->rows.children != CHOICE_NO || !gives_self_to_symbol(options);
	if (options->view == VIEW_DIFF)
		return options->rows.children == CHOICE_YES;
	return options->view == VIEW_BUTTERFLY || options->view == VIEW_ANNOTATE ||
	       options->view == VIEW_HIERARCHY || options->view == VIEW_GROUP ||
	       options->view == VIEW_LONGEST;
}

/* In a flat table of self time, a system library's inlined functions have no row. */
static bool shows_only_self(const struct options *options)
{
	const struct filter_options *filter = &options->filter;

	return options->view == VIEW_TABLE && options->output.format == FORMAT_TEXT &&
	       options->browser != CHOICE_YES && options->rows.children == CHOICE_NO &&
	       options->overhead.tree.type == TREE_NONE && !filter->focus && !filter->ignore &&
	       !filter->symbols.count && !(options->load.required_details & DETAIL_LINES) &&
	       !row_options_sort_by(&options->rows, SORT_ADDRESS);
}

/* The views that people open first are about programs, until an option asks about threads. */
static unsigned thread_details(const struct options *options)
{
	const struct filter_options *filter = &options->filter;
	const unsigned idle = filter->keep_idle || filter->focus || filter->symbols.count
				      ? 0
				      : DETAIL_IDLE_THREADS_APART;

	if (filter->comms.count || filter->tids.count)
		return 0;
	if (options->view == VIEW_DIFF || options->view == VIEW_LONGEST)
		return idle;
	if (options->view != VIEW_TABLE || options->output.separator ||
	    !format_is_among(options->output.format, AS(TEXT) | AS(SVG) | AS(HTML)))
		return 0;
	return (options->rows.sort_keys.count || options->overhead.tree.given ? 0
									      : DETAIL_PROGRAMS) |
	       (options->load.inputs.count > 1 ? 0 : idle);
}

unsigned dispatch_details(const struct rendering *rendering, const struct options *options)
{
	const bool is_overhead = (rendering->view == VIEW_TABLE || rendering->view == VIEW_GROUP) &&
				 rendering->formats & AS_TABLES;
	/* Two builds of a program often have two names. */
	const bool joins_libraries = options->view == VIEW_DIFF && !options->filter.dsos.count &&
				     !row_options_sort_by(&options->rows, SORT_DSO);

	return rendering->details | thread_details(options) |
	       (gives_self_to_symbol(options) ? DETAIL_SELF_BY_SYMBOL : 0) |
	       (joins_libraries ? DETAIL_JOINED_LIBRARIES : 0) |
	       (needs_inlines(options) ? 0 : DETAIL_NO_INLINES) |
	       (shows_only_self(options) ? DETAIL_SELF_INLINES : 0) |
	       (rendering->events == FIRST_EVENT && options->view != VIEW_DIFF
			? DETAIL_JOINED_PROBES
			: 0) |
	       (is_overhead && overhead_filters_rows(&options->overhead) ? DETAIL_ALL_LEAVES : 0);
}
