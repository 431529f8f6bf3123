/*
 * Who calls whom: the weight of each function, and of each edge from a caller to a callee. A
 * sample counts once for a function or edge however often recursion repeats it, while `calls` is
 * the exact number of entries into the function, or along the edge.
 */
#pragma once

#include "report/profile/call_tree.h"

struct edge {
	function_id caller;
	function_id callee;
	struct weight weight;
};

/* Edges, heaviest first: by calls where there are any, else by value. */
struct edge_range {
	const struct edge *items;
	size_t count;
};

struct vertex {
	struct weight self; /* with this function innermost, inlined or not */
	struct weight total;
	struct edge_range callers;
	struct edge_range callees;
	node_id outermost; /* the first of its nodes in the tree that are not below another of them
			    */
};

/* All zero is an empty graph. */
struct caller_graph {
	VECTOR(struct vertex) vertices; /* by function id */
	VECTOR(function_id) ranked;	/* the functions that occur, by falling total */
	VECTOR(struct edge) by_caller;
	VECTOR(struct edge) by_callee;
	struct call_tree tree;		/* that it was made from; siblings may be of one function */
	VECTOR(node_id) next_outermost; /* by node: continues the list that a vertex begins */
};

void caller_graph_fini(struct caller_graph *graph);

/* Replaces the graph. */
void caller_graph_build(struct caller_graph *graph, const struct profile *profile,
			const struct entry *entries, size_t count);
