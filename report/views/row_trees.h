/*
 * The trees that perf draws: under each row, all the chains of its samples. Unless -g was given,
 * start-up frames and recursion are folded.
 */
#pragma once

#include "report/profile/rows.h"
#include "report/views/text_tree.h"

struct row_trees;

/* For the first `count` rows, which have their totals if `children` is set. Borrows everything. */
struct row_trees *row_trees_new(struct rows *rows, size_t count, const struct tree_style *style,
				bool children);
void row_trees_free(struct row_trees *trees);
DEFINE_FREEP(row_trees);

/* False if nothing was printed. */
bool row_trees_print(FILE *out, struct row_trees *trees, size_t row);
