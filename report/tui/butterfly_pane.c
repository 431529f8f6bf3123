/* One function, with its callers above it and its callees below. */
#include "base/number.h"
#include "report/profile/caller_graph.h"
#include "report/tui/list.h"
#include "report/tui/panes.h"

struct butterfly_line {
	const char *title; /* or else the rest */
	function_id function;
	struct weight weight;
	bool is_centre;
};

struct butterfly_pane {
	struct pane pane;
	struct list list;
	VECTOR(function_id) visited; /* the last is shown */
	struct caller_graph graph;
	VECTOR(struct butterfly_line) lines;
};

static void butterfly_fini(struct pane *pane)
{
	struct butterfly_pane *butterfly = (struct butterfly_pane *)pane;

	caller_graph_fini(&butterfly->graph);
	vector_fini(&butterfly->visited);
	vector_fini(&butterfly->lines);
}

static void add_line(struct butterfly_pane *butterfly, struct butterfly_line line)
{
	vector_push(&butterfly->lines, line);
}

/* On both sides, the heaviest is nearest to the function. */
static void list_lines(struct butterfly_pane *butterfly)
{
	const function_id function = vector_last(&butterfly->visited);
	const struct vertex *vertex = &butterfly->graph.vertices.items[function];
	const struct edge_range callers = vertex->callers, callees = vertex->callees;

	butterfly->lines.count = 0;
	add_line(butterfly, (struct butterfly_line){ callers.count ? "Callers" : "No callers" });
	for (size_t i = callers.count; i--;)
		add_line(butterfly, (struct butterfly_line){ NULL, callers.items[i].caller,
							     callers.items[i].weight });
	add_line(butterfly, (struct butterfly_line){ "" });
	butterfly->list = (struct list){ .cursor = butterfly->lines.count };
	add_line(butterfly, (struct butterfly_line){ NULL, function, vertex->total, true });
	add_line(butterfly, (struct butterfly_line){ "" });
	add_line(butterfly, (struct butterfly_line){ callees.count ? "Callees" : "No callees" });
	for (size_t i = 0; i < callees.count; i++)
		add_line(butterfly, (struct butterfly_line){ NULL, callees.items[i].callee,
							     callees.items[i].weight });
	butterfly->list.count = butterfly->lines.count;
}

static void butterfly_fill(struct pane *pane, struct browser *browser)
{
	struct butterfly_pane *butterfly = (struct butterfly_pane *)pane;

	caller_graph_build(&butterfly->graph, browser->profile, browser->scope.entries.items,
			   browser->scope.entries.count);
	list_lines(butterfly);
}

/* A function may be both a caller and a callee, so the cursor keeps to its side. */
static ptrdiff_t side_of(const struct butterfly_pane *butterfly, size_t line)
{
	size_t centre = 0;

	while (!butterfly->lines.items[centre].is_centre)
		centre++;
	return COMPARE(line, centre);
}

static void butterfly_update(struct pane *pane, struct browser *browser)
{
	struct butterfly_pane *butterfly = (struct butterfly_pane *)pane;
	const struct list list = butterfly->list;
	const function_id function = butterfly->lines.items[list.cursor].function;
	const ptrdiff_t side = side_of(butterfly, list.cursor);

	butterfly_fill(pane, browser);
	butterfly->list = list;
	butterfly->list.count = butterfly->lines.count;
	butterfly->list.cursor = MIN(list.cursor, butterfly->lines.count - 1);
	for (size_t line = 0; function && line < butterfly->lines.count; line++)
		if (butterfly->lines.items[line].function == function &&
		    side_of(butterfly, line) == side)
			list_follow(&butterfly->list, line);
}

static enum style describe_line(struct pane *pane, const struct browser *browser, size_t index,
				struct buffer *text)
{
	const struct butterfly_pane *butterfly = (struct butterfly_pane *)pane;
	const struct butterfly_line *line = &butterfly->lines.items[index];
	const struct function *function = profile_function(browser->profile, line->function);
	const struct profile_event *scope = &browser->scope;

	if (line->title) {
		buffer_append_text(text, line->title);
		return STYLE_HEADING;
	}
	buffer_printf(text, "%8.2f%% %12s  %s", profile_percent(scope, line->weight.value),
		      number_format_count(profile_counts_calls(scope)
						  ? line->weight.calls
						  : profile_amount(scope, &line->weight))
			      .text,
		      line->is_centre ? "" : "    ");
	pane_append_function(text, function, list_width(&butterfly->list));
	buffer_printf(text, "  [%s]", function->library);
	if (line->is_centre)
		buffer_printf(text, "  self %.2f%%",
			      profile_percent(scope, profile_self_weight(browser->profile, scope,
									 line->function)
							     .value));
	return line->is_centre ? STYLE_HOT : STYLE_PLAIN;
}

static void butterfly_draw(struct pane *pane, const struct browser *browser)
{
	struct butterfly_pane *butterfly = (struct butterfly_pane *)pane;
	const struct profile_event *scope = &browser->scope;
	AUTO_FREE char *heading =
		xasprintf("%9s %12s  function", "share",
			  profile_counts_calls(scope) ? "calls" : profile_unit_name(scope));

	list_draw(&butterfly->list, pane, browser, heading, describe_line);
	pane->function = butterfly->lines.items[butterfly->list.cursor].function;
}

static bool butterfly_press(struct pane *pane, struct browser *browser, int key)
{
	struct butterfly_pane *butterfly = (struct butterfly_pane *)pane;

	(void)browser;
	if ((key == KEY_RETURN || key == 'b' || key == 'c') && pane->function)
		vector_push(&butterfly->visited, pane->function);
	else if (key == KEY_BACKSPACE && butterfly->visited.count > 1)
		butterfly->visited.count--;
	else
		return list_press(&butterfly->list, key);
	list_lines(butterfly);
	return true;
}

struct pane *butterfly_pane_new(function_id function)
{
	static const struct pane_type type = {
		"Enter go to  Backspace return  a annotate  ? help  q back",
		butterfly_fill,
		butterfly_draw,
		butterfly_press,
		butterfly_fini,
		butterfly_update,
	};
	struct butterfly_pane butterfly = { { &type } };

	vector_push(&butterfly.visited, function);
	return xmemdup(&butterfly, sizeof butterfly);
}
