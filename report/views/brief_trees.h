/*
 * The default view's trees, in which each function's callees are drawn once. A function continues
 * the tree of a caller that makes nearly all its calls. Any other gets a tree under its own row,
 * and a line that names its callers. A branch weighs the samples that came by the way drawn, from
 * the outermost call of the row's function, with loops folded as MARK_RECURSIVE says.
 */
#pragma once

#include "report/profile/rows.h"
#include "report/profile/start_up.h"
#include "report/views/text_tree.h"

struct brief_trees;

/* For rows that are by symbol and have their totals. Borrows everything. */
struct brief_trees *brief_trees_new(struct rows *rows, const struct profile_event *event,
				    const struct start_up *start_up);
void brief_trees_free(struct brief_trees *trees);

/* Forgets what was drawn, to begin again with another threshold. */
void brief_trees_restart(struct brief_trees *trees);

/* False if nothing was printed. */
bool brief_trees_print(FILE *out, struct brief_trees *trees, const struct row *row,
		       const struct tree_style *style);
