#include "report/views/brief_trees.h"

#include "image/symbols/demangle.h"
#include "report/format/color.h"
#include "report/profile/caller_graph.h"

enum {
	MAIN_CALLER_PERCENT = 90,
	LONG_NAME_LENGTH = 60,
	FORK_LIMIT = 4, /* forks in one tree, from its row to a leaf */
	CALLERS_NAMED = 3,
};

/* The graph of one command, or of whatever else the rows' tops are. */
struct drawing {
	bool is_built;
	struct caller_graph graph;
	struct map nodes; /* for each function whose callees are drawn: its tree and node */
};

struct path_node {
	function_id function;
	node_id node;
	uint32_t forks;
	uint64_t foreign; /* the most of its weight that came by another way than the one drawn */
};

struct brief_trees {
	struct rows *rows;
	const struct profile_event *event;
	const struct start_up *start_up;
	VECTOR(struct drawing) drawings; /* by top */
	struct text_tree tree;
	uint32_t tree_number;
	VECTOR(struct path_node) steps;
};

struct brief_trees *brief_trees_new(struct rows *rows, const struct profile_event *event,
				    const struct start_up *start_up)
{
	struct brief_trees *trees = xcalloc(1, sizeof *trees);

	trees->rows = rows;
	trees->event = event;
	trees->start_up = start_up;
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
	vector_fini(&trees->steps);
	free(trees);
}

void brief_trees_restart(struct brief_trees *trees)
{
	vector_for_each(drawing, &trees->drawings)
		map_fini(&drawing->nodes);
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

static bool is_drawn(const struct edge *edge, const struct tree_style *style)
{
	return edge->caller != edge->callee &&
	       profile_percent(style->event, edge->weight.value) >= style->options.least_percent;
}

static uint32_t count_branches(const struct vertex *vertex, const struct tree_style *style)
{
	uint32_t count = 0;

	for (size_t i = 0; i < vertex->callees.count; i++)
		count += is_drawn(&vertex->callees.items[i], style);
	return count;
}

/* Less foreign weight than the threshold cannot make a branch that never ran on this way. */
static bool may_continue(const struct edge *edge, const struct vertex *callee, uint64_t foreign,
			 const struct tree_style *style)
{
	return (double)edge->weight.value * 100 >=
		       (double)callee->total.value * MAIN_CALLER_PERCENT &&
	       (!foreign || profile_percent(style->event, foreign) < style->options.least_percent);
}

/* The node of a function between the row and `node`, or 0. */
static node_id find_above(const struct brief_trees *trees, const struct drawing *drawing,
			  function_id function, node_id node)
{
	const uint64_t place = map_get(&drawing->nodes, function);

	if (place >> 32 != trees->tree_number)
		return 0;
	while (node > (node_id)place)
		node = call_tree_node(&trees->tree.tree, node)->parent;
	return node == (node_id)place ? node : 0;
}

static void begin_step(struct brief_trees *trees, struct drawing *drawing, struct path_node step)
{
	map_set(&drawing->nodes, step.function, (uint64_t)trees->tree_number << 32 | step.node);
	vector_push(&trees->steps, step);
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
	const char *name = strlen(function->name) > LONG_NAME_LENGTH ? shorten(&room, function)
								     : function->name;

	return text_tree_add(&trees->tree, parent,
			     text_tree_name(&trees->tree, trees->rows->profile, id, name), weight,
			     0);
}

static void draw_callees(struct brief_trees *trees, struct drawing *drawing, struct path_node step,
			 const struct tree_style *style)
{
	const struct vertex *vertex = &drawing->graph.vertices.items[step.function];
	const uint32_t forks = step.forks + (count_branches(vertex, style) > 1);

	for (size_t i = 0; i < vertex->callees.count; i++) {
		const struct edge *edge = &vertex->callees.items[i];
		const struct vertex *callee = &drawing->graph.vertices.items[edge->callee];
		node_id node = find_above(trees, drawing, edge->callee, step.node);

		if (node)
			trees->tree.marks.items[node] |= MARK_RECURSIVE;
		if (node || !is_drawn(edge, style))
			continue;
		node = add_node(trees, step.node, edge->callee, &edge->weight);

		const uint32_t branches = count_branches(callee, style);
		const uint64_t foreign = step.foreign + callee->total.value - edge->weight.value;

		if (may_continue(edge, callee, foreign, style) &&
		    !map_get(&drawing->nodes, edge->callee) && (forks < FORK_LIMIT || !branches))
			begin_step(trees, drawing,
				   (struct path_node){ edge->callee, node, forks, foreign });
		else if (branches)
			trees->tree.marks.items[node] |= MARK_CONTINUED;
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
	const bool is_drawn_above = map_get(&drawing->nodes, function);

	print_callers(out, trees, vertex, is_drawn_above, style);
	if (is_drawn_above || !count_branches(vertex, style))
		return false;
	trees->tree_number++;
	text_tree_clear(&trees->tree, &vertex->total);
	begin_step(trees, drawing,
		   (struct path_node){ function, add_node(trees, 0, function, &vertex->total) });
	while (trees->steps.count)
		draw_callees(trees, drawing, trees->steps.items[--trees->steps.count], style);
	return text_tree_print(out, &trees->tree, style);
}
