#include "report/views/brief_trees.h"

#include "image/symbols/demangle.h"
#include "report/format/color.h"
#include "report/format/name.h"
#include "report/profile/caller_graph.h"

enum {
	MAIN_CALLER_PERCENT = 90,
	NAME_WIDTH = 60,
	FORK_LIMIT = 4, /* forks in one tree, from its row to a leaf */
	CALLERS_NAMED = 3,
	ROW_NODE = 1, /* the only child of the text's root */
};

/* The graph of one command, or of whatever else the rows' tops are. */
struct drawing {
	bool is_built;
	struct caller_graph graph;
	struct map drawn; /* the set of functions whose callees are drawn */
};

/* A node of the text whose function is not above it too, and whose callees are still to draw. */
struct pending {
	function_id function;
	node_id node;
	node_id calls; /* the first of the nodes of the graph's tree that it stands for */
	uint32_t forks;
	uint32_t depth; /* the number of distinct functions above it */
};

/* What is known of a node of a region beside its weight. */
struct region_node {
	node_id calls; /* for a function that is not above: as in struct pending */
	node_id drawn; /* its node in the text, if its callees are drawn there */
	uint32_t forks;
	unsigned marks;
};

/* A call that is still to be put into the region, below a node of that. */
struct visit {
	node_id call;
	node_id parent;
};

struct brief_trees {
	struct rows *rows;
	const struct profile_event *event;
	const struct start_up *start_up;
	VECTOR(struct drawing) drawings; /* by top */
	struct text_tree tree;
	VECTOR(struct pending) pending;
	VECTOR(node_id) next_call; /* by node of the graph's tree: continues a list of `calls` */
	VECTOR(function_id) above; /* the distinct functions from the row to the node being drawn */
	bool *is_above;		   /* the same, by function */

	/*
	 * What lies below the node being drawn, as far as the next functions that are not above it.
	 * No loop is folded across those, so their weights are final, and the rest can wait.
	 */
	struct call_tree region;
	VECTOR(struct region_node) region_nodes;
	VECTOR(struct visit) visits;
};

struct brief_trees *brief_trees_new(struct rows *rows, const struct profile_event *event,
				    const struct start_up *start_up)
{
	struct brief_trees *trees = xcalloc(1, sizeof *trees);

	trees->rows = rows;
	trees->event = event;
	trees->start_up = start_up;
	trees->is_above = xcalloc(rows->profile->functions.count, sizeof *trees->is_above);
	vector_extend_to(&trees->drawings, rows->tops.count);
	return trees;
}

void brief_trees_free(struct brief_trees *trees)
{
	if (!trees)
		return;
	brief_trees_restart(trees);
	vector_for_each(drawing, &trees->drawings)
		caller_graph_fini(&drawing->graph);
	vector_fini(&trees->drawings);
	text_tree_fini(&trees->tree);
	vector_fini(&trees->pending);
	vector_fini(&trees->next_call);
	vector_fini(&trees->above);
	free(trees->is_above);
	call_tree_fini(&trees->region);
	vector_fini(&trees->region_nodes);
	vector_fini(&trees->visits);
	free(trees);
}

void brief_trees_restart(struct brief_trees *trees)
{
	vector_for_each(drawing, &trees->drawings)
		map_fini(&drawing->drawn);
}

static struct drawing *find_drawing(struct brief_trees *trees, uint32_t top)
{
	CLEANUP(vector_fini) VECTOR(struct entry) entries = { 0 };
	struct drawing *drawing = &trees->drawings.items[top];
	const struct profile_event *event = trees->event;

	if (drawing->is_built)
		return drawing;
	drawing->is_built = true;
	if (trees->drawings.count == 1) {
		caller_graph_build(&drawing->graph, trees->rows->profile, event->entries.items,
				   event->entries.count);
		return drawing;
	}
	vector_for_each(entry, &event->entries)
		if (rows_top(trees->rows, entry) == top)
			vector_push(&entries, *entry);
	caller_graph_build(&drawing->graph, trees->rows->profile, entries.items, entries.count);
	return drawing;
}

static bool is_heavy(uint64_t value, const struct tree_style *style)
{
	return value && profile_percent(style->event, value) >= style->options.least_percent;
}

static bool has_branches(const struct vertex *vertex, const struct tree_style *style)
{
	for (size_t i = 0; i < vertex->callees.count; i++) {
		const struct edge *edge = &vertex->callees.items[i];

		if (edge->caller != edge->callee && is_heavy(edge->weight.value, style))
			return true;
	}
	return false;
}

/* Whether so much of a function is at one node that it needs no tree of its own. */
static bool holds_nearly_all(uint64_t value, const struct vertex *vertex,
			     const struct tree_style *style)
{
	return (double)value * 100 >= (double)vertex->total.value * MAIN_CALLER_PERCENT &&
	       !is_heavy(vertex->total.value - value, style);
}

static void set_above(struct brief_trees *trees, const struct pending *pending)
{
	while (trees->above.count > pending->depth)
		trees->is_above[trees->above.items[--trees->above.count]] = false;
	vector_push(&trees->above, pending->function);
	trees->is_above[pending->function] = true;
}

/* The region's node for a call from `parent`: one on the way there, or else a child. */
static node_id place_call(struct brief_trees *trees, node_id parent, function_id function)
{
	struct call_tree *region = &trees->region;
	node_id node = parent;

	if (trees->is_above[function]) {
		while (node && call_tree_node(region, node)->function != function)
			node = call_tree_node(region, node)->parent;
		if (call_tree_node(region, node)->function == function) {
			trees->region_nodes.items[node].marks |= MARK_RECURSIVE;
			return node;
		}
	}
	node = call_tree_intern_child(region, parent, function);
	vector_extend_to(&trees->region_nodes, region->nodes.count);
	return node;
}

static void add_callees(struct brief_trees *trees, const struct call_tree *calls, node_id caller,
			node_id node)
{
	weight_add(&trees->region.nodes.items[node].total, &call_tree_node(calls, caller)->self);
	for (node_id call = call_tree_node(calls, caller)->first_child; call;
	     call = call_tree_node(calls, call)->next_sibling)
		vector_push(&trees->visits, (struct visit){ .call = call, .parent = node });
}

static void visit_call(struct brief_trees *trees, const struct call_tree *calls, struct visit visit)
{
	const struct call_node *call = call_tree_node(calls, visit.call);
	const node_id node = place_call(trees, visit.parent, call->function);

	if (trees->is_above[call->function]) {
		add_callees(trees, calls, visit.call, node);
		return;
	}
	weight_add(&trees->region.nodes.items[node].total, &call->total);
	trees->next_call.items[visit.call] = trees->region_nodes.items[node].calls;
	trees->region_nodes.items[node].calls = visit.call;
}

static void build_region(struct brief_trees *trees, const struct call_tree *calls,
			 const struct pending *pending)
{
	struct call_tree *region = &trees->region;

	set_above(trees, pending);
	call_tree_clear(region);
	region->nodes.items[0].function = pending->function;
	trees->region_nodes.count = 0;
	vector_push(&trees->region_nodes,
		    (struct region_node){ .drawn = pending->node, .forks = pending->forks });
	for (node_id call = pending->calls; call; call = trees->next_call.items[call]) {
		add_callees(trees, calls, call, 0);
		while (trees->visits.count)
			visit_call(trees, calls, trees->visits.items[--trees->visits.count]);
	}
	for (node_id id = (node_id)region->nodes.count - 1; id; id--) {
		const struct call_node *node = call_tree_node(region, id);
		struct weight *sum = &region->nodes.items[node->parent].total;

		sum->samples += node->total.samples;
		sum->value += node->total.value;
	}
}

static const char *shorten(struct buffer *room, const struct function *function)
{
	buffer_clear(room);
	demangle_append(room, function->name, NAME_SHORT);
	return buffer_text(room);
}

static node_id add_node(struct brief_trees *trees, node_id parent, function_id id,
			const struct weight *weight)
{
	const struct function *function = profile_function(trees->rows->profile, id);
	CLEANUP(buffer_fini) struct buffer room = { 0 };

	name_append_fitted(&room, function->name, NAME_WIDTH);
	return text_tree_add(
		&trees->tree, parent,
		text_tree_name(&trees->tree, trees->rows->profile, id, buffer_text(&room)), weight,
		0);
}

static uint32_t count_heavy_children(const struct call_tree *region, node_id parent,
				     const struct tree_style *style)
{
	uint32_t count = 0;

	for (node_id id = call_tree_node(region, parent)->first_child; id;
	     id = call_tree_node(region, id)->next_sibling)
		count += is_heavy(call_tree_node(region, id)->total.value, style);
	return count;
}

static void plan_callees(struct brief_trees *trees, struct drawing *drawing, struct pending pending)
{
	map_set(&drawing->drawn, pending.function, true);
	vector_push(&trees->pending, pending);
}

/* Draws a node of the region, and decides whether its callees follow. */
static void draw_node(struct brief_trees *trees, struct drawing *drawing, node_id id,
		      uint32_t forks, const struct tree_style *style)
{
	const struct call_node *node = call_tree_node(&trees->region, id);
	const struct vertex *vertex = &drawing->graph.vertices.items[node->function];
	struct region_node *known = &trees->region_nodes.items[id];
	const node_id drawn = add_node(trees, trees->region_nodes.items[node->parent].drawn,
				       node->function, &node->total);
	const bool branches = has_branches(vertex, style);

	known->forks = forks;
	if (trees->is_above[node->function]) {
		if (forks < FORK_LIMIT || !count_heavy_children(&trees->region, id, style))
			known->drawn = drawn;
		else
			known->marks |= MARK_CONTINUED;
	} else if (holds_nearly_all(node->total.value, vertex, style) &&
		   !map_get(&drawing->drawn, node->function) && (forks < FORK_LIMIT || !branches)) {
		plan_callees(trees, drawing,
			     (struct pending){ .function = node->function,
					       .node = drawn,
					       .calls = known->calls,
					       .forks = forks,
					       .depth = (uint32_t)trees->above.count });
	} else if (branches) {
		known->marks |= MARK_CONTINUED;
	}
	trees->tree.marks.items[drawn] |= (uint8_t)known->marks;
}

static void draw_region(struct brief_trees *trees, struct drawing *drawing,
			const struct tree_style *style)
{
	const struct call_tree *region = &trees->region;
	const struct region_node *nodes = trees->region_nodes.items;

	trees->tree.marks.items[nodes[0].drawn] |= (uint8_t)nodes[0].marks;
	for (node_id parent = 0; parent < region->nodes.count; parent++) {
		if (!nodes[parent].drawn)
			continue;

		const uint32_t forks =
			nodes[parent].forks + (count_heavy_children(region, parent, style) > 1);

		for (node_id id = call_tree_node(region, parent)->first_child; id;
		     id = call_tree_node(region, id)->next_sibling)
			if (is_heavy(call_tree_node(region, id)->total.value, style))
				draw_node(trees, drawing, id, forks, style);
	}
}

static void draw_tree(struct brief_trees *trees, struct drawing *drawing, function_id function,
		      const struct tree_style *style)
{
	const struct caller_graph *graph = &drawing->graph;
	const struct vertex *vertex = &graph->vertices.items[function];

	vector_extend_to(&trees->next_call, graph->tree.nodes.count);
	for (node_id call = vertex->outermost; call; call = graph->next_outermost.items[call])
		trees->next_call.items[call] = graph->next_outermost.items[call];
	text_tree_clear(&trees->tree, &vertex->total);
	plan_callees(trees, drawing,
		     (struct pending){ .function = function,
				       .node = add_node(trees, 0, function, &vertex->total),
				       .calls = vertex->outermost });
	while (trees->pending.count) {
		const struct pending pending = trees->pending.items[--trees->pending.count];

		build_region(trees, &graph->tree, &pending);
		draw_region(trees, drawing, style);
	}
}

static int compare_by_value(const void *left, const void *right)
{
	const struct edge *a = left, *b = right;

	return a->weight.value != b->weight.value ? COMPARE(b->weight.value, a->weight.value)
						  : COMPARE(a->caller, b->caller);
}

static void print_callers(FILE *out, const struct brief_trees *trees, const struct vertex *vertex,
			  bool is_drawn_above, const struct tree_style *style)
{
	CLEANUP(vector_fini) VECTOR(struct edge) edges = { 0 };
	CLEANUP(buffer_fini) struct buffer room = { 0 };

	for (size_t i = 0; i < vertex->callers.count; i++)
		if (vertex->callers.items[i].caller != vertex->callers.items[i].callee &&
		    !trees->start_up->functions[vertex->callers.items[i].caller])
			vector_push(&edges, vertex->callers.items[i]);
	vector_sort(&edges, compare_by_value);
	/* A tree above has named its main caller. */
	if (edges.count <= is_drawn_above ||
	    (is_drawn_above &&
	     profile_percent(style->event, vertex->total.value - edges.items[0].weight.value) < 1))
		return;
	fprintf(out, "            %scalled by ", style->color ? ANSI_FAINT : "");
	for (size_t i = 0; i < MIN(edges.count, CALLERS_NAMED); i++) {
		fputs(i ? ", " : "", out);
		fputs(shorten(&room, profile_function(trees->rows->profile, edges.items[i].caller)),
		      out);
		if (edges.count > 1)
			fprintf(out, " (%.2f%%)",
				profile_percent(style->event, edges.items[i].weight.value));
	}
	if (edges.count > CALLERS_NAMED)
		fprintf(out, " and %zu more", edges.count - CALLERS_NAMED);
	fprintf(out, "%s\n", style->color ? ANSI_END : "");
}

bool brief_trees_print(FILE *out, struct brief_trees *trees, const struct row *row,
		       const struct tree_style *style)
{
	struct drawing *drawing = find_drawing(trees, row->top);
	const function_id function = rows_function(trees->rows, row);
	const struct vertex *vertex = &drawing->graph.vertices.items[function];
	const bool is_drawn_above = map_get(&drawing->drawn, function);

	print_callers(out, trees, vertex, is_drawn_above, style);
	if (is_drawn_above || !has_branches(vertex, style))
		return false;
	draw_tree(trees, drawing, function, style);
	/* Recursion may have split its callees into branches that are each too light. */
	return call_tree_node(&trees->tree.tree, ROW_NODE)->first_child &&
	       text_tree_print(out, &trees->tree, style);
}
