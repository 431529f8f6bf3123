/*
 * Entries merged into a tree of functions, for every view that draws one. To show a part of an
 * event, such as one thread, pass a copy of just those entries.
 *
 * Node 0 is the root, which stands for everything, so 0 also means "no such node". A parent has a
 * lower id than its children, which are linked heaviest first. Trees can be tens of thousands of
 * nodes deep: walk them with call_tree_next(), never by recursion.
 */
#pragma once

#include "report/profile/profile.h"

typedef uint32_t node_id;

struct call_node {
	struct weight total; /* but `calls` counts only entries into this node itself */
	struct weight self;  /* of the paths that end here */
	function_id function;
	node_id parent;
	node_id first_child;
	node_id next_sibling;
};

/* All zero is an empty tree. */
struct call_tree {
	VECTOR(struct call_node) nodes;
	VECTOR(node_id) leaves;	   /* where each entry ends; 0 if the shape left it out */
	struct map later_children; /* all but each node's first, while nodes are being added */
};

struct call_tree_shape {
	bool inverted;	 /* innermost functions first, with their callers as children */
	bool by_command; /* a path's outermost function is its command, if it has one */
	bool mark_cut;	 /* and next to it the cut marker, where a path lacks its root */
	/* Only paths through this function, from its outermost call on; inverted, its innermost. */
	function_id from;
};

void call_tree_fini(struct call_tree *tree);

/* Replaces the tree. */
void call_tree_build(struct call_tree *tree, const struct profile *profile,
		     const struct entry *entries, size_t count, struct call_tree_shape shape);

/* What stands in a node's `function`, where nodes are something finer or coarser than functions. */
struct call_tree_labels {
	const uint32_t *of_entries; /* for the root's children; NULL for no such level */
	const uint32_t *of_locations;
	uint32_t of_cut; /* 0 for no mark */
	bool merged;	 /* or else siblings may have one label, which is faster to build */
};

/* Replaces the tree. Children are in no order. */
void call_tree_build_labelled(struct call_tree *tree, const struct profile *profile,
			      const struct entry *entries, size_t count,
			      const struct call_tree_labels *labels);

/* For building a tree by hand: leaves only the root. */
void call_tree_clear(struct call_tree *tree);

/* The child with that label, which is added with no weight if there is none. */
node_id call_tree_intern_child(struct call_tree *tree, node_id parent, uint32_t label);

static inline const struct call_node *call_tree_node(const struct call_tree *tree, node_id id)
{
	return &tree->nodes.items[id];
}

/* A large tree is far from the cache, and a node may lie across two lines of it. */
static inline void call_tree_prefetch(const struct call_tree *tree, node_id id)
{
	__builtin_prefetch(call_tree_node(tree, id));
	__builtin_prefetch(&call_tree_node(tree, id)->next_sibling);
}

/*
 * The node after `node` in depth-first order, or 0 after the last; without `descend`, its
 * descendants are skipped. `*depth` follows along, and is 1 for the root's children.
 */
static inline node_id call_tree_next(const struct call_tree *tree, node_id node, bool descend,
				     uint32_t *depth)
{
	if (descend && call_tree_node(tree, node)->first_child) {
		++*depth;
		node = call_tree_node(tree, node)->first_child;
	} else {
		for (; node && !call_tree_node(tree, node)->next_sibling; --*depth)
			node = call_tree_node(tree, node)->parent;
		node = call_tree_node(tree, node)->next_sibling;
	}
	call_tree_prefetch(tree, call_tree_node(tree, node)->next_sibling);
	return node;
}
