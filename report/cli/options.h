/* What cgreport was asked to do. Texts are borrowed from the command line; NULL means not given. */
#pragma once

#include "base/cli.h"
#include "image/files/search.h"
#include "image/symbols/demangle.h"

#include <stdint.h>

typedef path_list text_list;

enum view {
	VIEW_TABLE,
	VIEW_BUTTERFLY,
	VIEW_ANNOTATE,
	VIEW_DIFF,
	VIEW_COVERAGE,
	VIEW_SUMMARY,
	VIEW_ANALYSIS,
	VIEW_PACK,
	VIEW_CACHE,
	VIEW_COUNT,
};

extern const char *const view_names[VIEW_COUNT];

enum format {
	FORMAT_TEXT,
	FORMAT_CSV,
	FORMAT_JSON,
	FORMAT_FOLDED,
	FORMAT_SCRIPT,
	FORMAT_PPROF,
	FORMAT_CALLGRIND,
	FORMAT_FIREFOX,
	FORMAT_CHROME,
	FORMAT_SVG,
	FORMAT_HTML,
	FORMAT_COUNT,
};

extern const char *const format_names[FORMAT_COUNT];

enum choice {
	CHOICE_DEFAULT,
	CHOICE_NO,
	CHOICE_YES,
};

enum sort_key {
	SORT_COMM,
	SORT_PID,
	SORT_TID,
	SORT_CPU,
	SORT_DSO,
	SORT_SYMBOL,
	SORT_SRCLINE,
	SORT_SRCFILE,
	SORT_ADDRESS,
	SORT_HOST,
	SORT_CGROUP,
	SORT_KEY_COUNT,
};

extern const char *const sort_key_names[SORT_KEY_COUNT];

enum tree_type {
	TREE_GRAPH,   /* shares of the whole event */
	TREE_FRACTAL, /* shares of the parent */
	TREE_FLAT,
	TREE_FOLDED,
	TREE_NONE,
};

enum tree_value {
	TREE_PERCENT,
	TREE_PERIOD,
	TREE_COUNT,
};

/* -g */
struct tree_options {
	bool given; /* then trees are drawn in full, as perf draws them */
	enum tree_type type;
	enum tree_value value;
	enum choice callers_first; /* by default, only beside the Children column */
	bool by_line;
	bool least_given;
	double least_percent;
	uint32_t chain_limit; /* a row's most chains, or 0 */
};

struct number_range {
	uint64_t first;
	uint64_t last;
};

typedef VECTOR(struct number_range) range_list;

/* An empty list lets everything pass. */
struct filter_options {
	text_list comms;
	text_list dsos;
	text_list symbols;
	range_list pids;
	range_list tids;
	range_list cpus;
	range_list times;	 /* in ns, on the input's clock */
	range_list time_offsets; /* in ns after the first sample */
	range_list time_shares;	 /* in TIME_SHARE_WHOLEths of the time that the samples span */
	const char *event;
	const char *focus;
	const char *ignore;
	bool relative; /* 100% is what passes */
	bool keep_idle;
};

enum {
	TIME_SHARE_WHOLE = 1000000000
};

enum cache_action {
	CACHE_LIST,
	CACHE_PRUNE,
	CACHE_CLEAR,
};

struct options {
	text_list inputs;
	const char *output; /* NULL for standard output */
	enum view view;
	enum format format;
	enum choice browser; /* --tui or --stdio */

	const char *butterfly; /* its regular expression */
	const char *annotate;
	const char *analysis;
	const char *table;
	const char *arch;
	text_list bases;
	bool gated; /* by --fail-above */
	double fail_above;
	enum cache_action cache_action;

	VECTOR(enum sort_key) sort_keys;
	enum choice children;
	struct tree_options tree;
	bool show_samples;
	bool show_period;
	bool limit_given;
	double percent_limit;
	const char *separator;

	struct filter_options filter;
	struct search search;
	bool no_debuginfod;
	bool short_names;
	bool no_inline;
	bool no_demangle;
	bool stitch;
	bool with_arguments;
	bool use_libunwind;

	bool quiet;
	bool no_pager;
	bool color; /* decided: the output is a terminal that wants it, or --color said so */

	struct cli *cli; /* owns the texts */
	VECTOR(char *) owned;
};

/* CLI_DONE, CLI_ANSWERED or CLI_FAILED. Call options_fini() in each case. */
enum cli_result options_parse(struct options *options, int argc, char *const *argv,
			      struct error *error);
void options_fini(struct options *options);

static inline enum name_style options_name_style(const struct options *options)
{
	if (options->no_demangle)
		return NAME_RAW;
	return options->short_names ? NAME_SHORT : NAME_FULL;
}

static inline bool options_sort_by(const struct options *options, enum sort_key key)
{
	vector_for_each(listed, &options->sort_keys)
		if (*listed == key)
			return true;
	return false;
}

static inline bool range_list_passes(const range_list *ranges, uint64_t number)
{
	vector_for_each(range, ranges)
		if (number >= range->first && number <= range->last)
			return true;
	return !ranges->count;
}
