/* The tree under a row of the table, and how perf draws it. Nodes are texts with a weight. */
#pragma once

#include "report/profile/call_tree.h"
#include "report/profile/choice.h"

#include <stdio.h>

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

enum branch_mark {
	/*
	 * A later call of the function is folded into this one. That is done only where no function
	 * that is new to the stack lies between the two, so none is lost, nor changes its place.
	 */
	MARK_RECURSIVE = 1 << 0,
	MARK_CONTINUED = 1 << 1, /* its callees stand under its own row */
};

/* All zero is ready for text_tree_clear(). */
struct text_tree {
	struct call_tree tree; /* a node's `function` is one of the texts */
	struct string_set texts;
	VECTOR(uint8_t) marks; /* by node */
};

struct tree_style {
	const struct profile_event *event;
	struct tree_options options;
	bool color;
	bool compact; /* a lone branch that keeps nearly all the weight continues its parent */
};

void text_tree_fini(struct text_tree *tree);

/* Leaves the root, with this weight, and keeps the texts. */
void text_tree_clear(struct text_tree *tree, const struct weight *weight);

/* The text of a function that is shown as `name`. */
string_id text_tree_name(struct text_tree *tree, const struct profile *profile,
			 function_id function, const char *name);

/* Adds weight to the child with that text, which it makes if need be. */
node_id text_tree_add(struct text_tree *tree, node_id parent, string_id text,
		      const struct weight *weight, unsigned marks);

/* Says that chains of this weight end at the node, which only lists of chains need to know. */
void text_tree_end_chain(struct text_tree *tree, node_id node, const struct weight *weight);

/* Prints the branches that reach the threshold. False if there is none. */
bool text_tree_print(FILE *out, const struct text_tree *tree, const struct tree_style *style);
