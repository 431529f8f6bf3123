/*
 * The boxes of a differential flame graph. An only child that holds all the entries of its parent
 * has the same change and is left out, as are most boxes of deep stacks.
 */
#pragma once

#include "report/profile/change.h"

struct box {
	uint32_t above; /* the nearest box on the way to the root */
	uint32_t depth;
	function_id function;
};

/* All zero is an empty tree. */
struct box_tree {
	VECTOR(struct box) boxes; /* in preorder; box 0 is the root */
	VECTOR(uint32_t)
	leaves; /* where each of the event's entries ends, then each of its base's */
};

/* For an event that has a base. Both trees must be empty. */
void box_trees_build(struct box_tree *top_down, struct box_tree *inverted,
		     const struct profile *profile, const struct profile_event *event);
void box_tree_fini(struct box_tree *tree);

/* Replaces `changes` with that of each box's total. */
void box_tree_measure(change_list *changes, const struct box_tree *tree,
		      const struct profile_event *event, bool relative);
