/* The overhead table: perf report's, as text with its trees, or as CSV or JSON without them. */
#pragma once

#include "report/profile/rows.h"

#include <stdio.h>

void overhead_write_text(FILE *out, const struct profile *profile, const struct options *options);

/* As CSV or JSON, whichever the options name. */
void overhead_write_fields(FILE *out, const struct profile *profile, const struct options *options);

/* Whether the table has the Children column. */
bool overhead_has_children(const struct profile *profile, const struct profile_event *event,
			   const struct options *options);

/* Whether any sample has a caller. */
bool overhead_has_callers(const struct profile *profile, const struct profile_event *event);

/* Initialises `rows` with those that the filters and --percent-limit leave, in order. */
void overhead_make_rows(struct rows *rows, const struct profile *profile,
			const struct profile_event *event, const struct options *options);

/*
 * Whether --dsos and --symbols pick rows, which keep their callees' samples as in perf. The profile
 * then needs DETAIL_ALL_LEAVES.
 */
bool overhead_filters_rows(const struct options *options);
