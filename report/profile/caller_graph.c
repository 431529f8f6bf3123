#include "report/profile/caller_graph.h"

/* A function and an edge that are open on the way from the root to the current node. */
struct open_call {
	function_id function;
	uint32_t edge;
};

struct walk {
	struct caller_graph *graph;
	struct key_set edge_keys;
	VECTOR(uint32_t) open_functions; /* how often, by function */
	VECTOR(uint32_t) open_edges;
	VECTOR(struct open_call) calls;
};

void caller_graph_fini(struct caller_graph *graph)
{
	vector_fini(&graph->vertices);
	vector_fini(&graph->ranked);
	vector_fini(&graph->by_caller);
	vector_fini(&graph->by_callee);
	call_tree_fini(&graph->tree);
	vector_fini(&graph->next_outermost);
}

static void walk_fini(struct walk *walk)
{
	key_set_fini(&walk->edge_keys);
	vector_fini(&walk->open_functions);
	vector_fini(&walk->open_edges);
	vector_fini(&walk->calls);
}

static void add_node(struct weight *sum, const struct call_node *node, bool outermost)
{
	if (outermost)
		weight_add(sum, &node->total);
	else
		sum->calls += node->total.calls;
}

static void enter(struct walk *walk, node_id id)
{
	struct caller_graph *graph = walk->graph;
	const struct call_node *node = call_tree_node(&graph->tree, id);
	struct vertex *vertex = &graph->vertices.items[node->function];
	const function_id ends[] = { walk->calls.count ? vector_last(&walk->calls).function : 0,
				     node->function };
	const uint32_t edge = key_set_intern(&walk->edge_keys, ends, sizeof ends);

	if (edge == graph->by_caller.count) {
		vector_push(&graph->by_caller, (struct edge){ ends[0], ends[1] });
		vector_push(&walk->open_edges, 0);
	}
	if (!walk->open_functions.items[node->function]) {
		graph->next_outermost.items[id] = vertex->outermost;
		vertex->outermost = id;
	}
	weight_add(&vertex->self, &node->self);
	add_node(&vertex->total, node, !walk->open_functions.items[node->function]++);
	add_node(&graph->by_caller.items[edge].weight, node, !walk->open_edges.items[edge]++);
	vector_push(&walk->calls, (struct open_call){ node->function, edge });
}

static void leave(struct walk *walk)
{
	const struct open_call call = walk->calls.items[--walk->calls.count];

	walk->open_functions.items[call.function]--;
	walk->open_edges.items[call.edge]--;
}

static int compare_names(const struct profile *profile, function_id left, function_id right)
{
	const int order = strcmp(profile_function(profile, left)->name,
				 profile_function(profile, right)->name);

	return order ? order : COMPARE(left, right);
}

static int compare_edge_weights(const struct edge *a, const struct edge *b)
{
	return a->weight.calls != b->weight.calls ? COMPARE(b->weight.calls, a->weight.calls)
						  : COMPARE(b->weight.value, a->weight.value);
}

static int compare_by_caller(const void *left, const void *right, void *profile)
{
	const struct edge *a = left, *b = right;
	const int order =
		a->caller != b->caller ? COMPARE(a->caller, b->caller) : compare_edge_weights(a, b);

	return order ? order : compare_names(profile, a->callee, b->callee);
}

static int compare_by_callee(const void *left, const void *right, void *profile)
{
	const struct edge *a = left, *b = right;
	const int order =
		a->callee != b->callee ? COMPARE(a->callee, b->callee) : compare_edge_weights(a, b);

	return order ? order : compare_names(profile, a->caller, b->caller);
}

static void extend_range(struct edge_range *range, const struct edge *edge)
{
	if (!range->count++)
		range->items = edge;
}

/* Drops the edges from the root, which were only a convenience of the walk. */
static void index_edges(struct caller_graph *graph, const struct profile *profile)
{
	size_t count = 0;

	vector_for_each(edge, &graph->by_caller)
		if (edge->caller) {
			vector_push(&graph->by_callee, *edge);
			graph->by_caller.items[count++] = *edge;
		}
	graph->by_caller.count = count;
	vector_sort_with(&graph->by_caller, compare_by_caller, profile);
	vector_sort_with(&graph->by_callee, compare_by_callee, profile);
	vector_for_each(edge, &graph->by_caller)
		extend_range(&graph->vertices.items[edge->caller].callees, edge);
	vector_for_each(edge, &graph->by_callee)
		extend_range(&graph->vertices.items[edge->callee].callers, edge);
}

struct ranking {
	const struct profile *profile;
	const struct vertex *vertices;
};

static int compare_functions(const void *left, const void *right, void *context)
{
	const struct ranking *ranking = context;
	const function_id left_id = *(const function_id *)left,
			  right_id = *(const function_id *)right;
	const struct vertex *a = &ranking->vertices[left_id], *b = &ranking->vertices[right_id];

	if (a->total.value != b->total.value)
		return COMPARE(b->total.value, a->total.value);
	if (a->self.value != b->self.value)
		return COMPARE(b->self.value, a->self.value);
	return compare_names(ranking->profile, left_id, right_id);
}

static void rank_functions(struct caller_graph *graph, const struct profile *profile)
{
	struct ranking ranking = { profile, graph->vertices.items };

	for (function_id id = 1; id < graph->vertices.count; id++) {
		const struct weight *total = &graph->vertices.items[id].total;

		if (total->samples || total->value || total->calls)
			vector_push(&graph->ranked, id);
	}
	vector_sort_with(&graph->ranked, compare_functions, &ranking);
}

void caller_graph_build(struct caller_graph *graph, const struct profile *profile,
			const struct entry *entries, size_t count)
{
	CLEANUP(walk_fini) struct walk walk = { .graph = graph };
	AUTO_FREE function_id *functions = xcalloc(profile->locations.count, sizeof *functions);
	uint32_t depth = 0;

	caller_graph_fini(graph);
	vector_extend_to(&graph->vertices, profile->functions.count);
	vector_extend_to(&walk.open_functions, profile->functions.count);
	for (location_id id = 0; id < profile->locations.count; id++)
		functions[id] = profile_location(profile, id)->function;
	call_tree_build_labelled(&graph->tree, profile, entries, count,
				 &(struct call_tree_labels){ .of_locations = functions });
	vector_extend_to(&graph->next_outermost, graph->tree.nodes.count);
	for (node_id id = 0; (id = call_tree_next(&graph->tree, id, true, &depth));) {
		while (walk.calls.count && walk.calls.count >= depth)
			leave(&walk);
		enter(&walk, id);
	}
	index_edges(graph, profile);
	rank_functions(graph, profile);
}
