/* The overhead table: perf report's, as text with its trees, or as CSV or JSON without them. */
#pragma once

#include "report/format/output.h"
#include "report/profile/filter_options.h"
#include "report/profile/rows.h"
#include "report/views/text_tree.h"

#include <stdio.h>

enum overhead_field {
	FIELD_SELF,
	FIELD_CHILDREN,
	FIELD_SAMPLES,
	FIELD_PERIOD,
	FIELD_FIRST_KEY, /* plus an enum sort_key */
};

struct overhead_options {
	const struct output_options *output;
	const struct row_options *rows;
	const struct filter_options *filter;
	struct tree_options tree;
	VECTOR(enum overhead_field) fields; /* the columns of text, or empty for the usual ones */
	uint64_t row_limit;		    /* or 0 */
	bool show_samples;
	bool show_period;
	bool is_browsed;	  /* in the terminal browser */
	bool keeps_threads_apart; /* there, on request */
};

void overhead_write_text(FILE *out, const struct profile *profile,
			 const struct overhead_options *options);

/* As CSV or JSON, whichever the options name. */
void overhead_write_fields(FILE *out, const struct profile *profile,
			   const struct overhead_options *options);

/* Whether the table has the Children column. */
bool overhead_has_children(const struct profile *profile, const struct profile_event *event,
			   const struct overhead_options *options);

/* Whether any sample has a caller. */
bool overhead_has_callers(const struct profile *profile, const struct profile_event *event);

/* With no rows yet, and the table's sort keys. */
void overhead_init_rows(struct rows *rows, const struct profile *profile,
			const struct row_options *options);

/* Initialises `rows` with those that the filters and --percent-limit leave, in order. */
void overhead_make_rows(struct rows *rows, const struct profile *profile,
			const struct profile_event *event, const struct overhead_options *options);

/*
 * Whether --dsos and --symbols pick rows, which keep their callees' samples as in perf. The profile
 * then needs DETAIL_ALL_LEAVES.
 */
bool overhead_filters_rows(const struct overhead_options *options);
