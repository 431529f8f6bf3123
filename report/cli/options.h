/*
 * What cgreport was asked to do. Each part defines a struct of its own settings and sees only that.
 * Texts are borrowed from the command line; NULL means not given.
 */
#pragma once

#include "base/cli.h"
#include "report/annotate/annotate.h"
#include "report/load/live.h"
#include "report/views/butterfly.h"
#include "report/views/diff.h"
#include "report/views/overhead.h"
#include "report/web/web.h"

enum view {
	VIEW_TABLE,
	VIEW_BUTTERFLY,
	VIEW_ANNOTATE,
	VIEW_DIFF,
	VIEW_COVERAGE,
	VIEW_SUMMARY,
	VIEW_HIERARCHY,
	VIEW_GROUP,
	VIEW_ANALYSIS,
	VIEW_LONGEST,
	VIEW_PACK,
	VIEW_CACHE,
	VIEW_COUNT,
};

extern const char *const view_names[VIEW_COUNT];

enum cache_action {
	CACHE_LIST,
	CACHE_PRUNE,
	CACHE_CLEAR,
};

/* Its parts point to each other, so it is never copied. */
struct options {
	enum view view;
	enum choice browser;	 /* --tui or --stdio */
	const char *output_path; /* NULL for standard output */
	bool is_live;
	bool no_pager;
	bool intel_syntax;
	unsigned script_fields; /* enum script_field */
	bool script_hides_callers;
	enum cache_action cache_action;

	/* Shared by several parts. */
	struct output_options output;
	struct row_options rows;
	struct filter_options filter;
	struct search search;

	struct load_options load;
	struct live_options live;
	struct overhead_options overhead;
	struct butterfly_options butterfly;
	struct annotate_options annotate;
	struct diff_options diff;
	struct trace_options trace;
	struct web_options web;

	struct cli *cli; /* owns the texts */
	VECTOR(char *) owned;
};

/* CLI_DONE, CLI_ANSWERED or CLI_FAILED. Call options_fini() in each case. */
enum cli_result options_parse(struct options *options, int argc, char *const *argv,
			      struct error *error);
void options_fini(struct options *options);
