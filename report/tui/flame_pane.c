/* A flame graph in character cells, with its root at the top. */
#include "report/profile/call_tree.h"
#include "report/profile/measure.h"
#include "report/tui/panes.h"

struct flame_box {
	node_id node;
	uint32_t depth;
	int left;
	int width;
};

struct flame_pane {
	struct pane pane;
	struct call_tree tree;
	bool inverted;
	node_id zoomed;
	node_id cursor;
	uint64_t matched;
	uint32_t top;			/* the depth of the first row on the screen */
	VECTOR(struct flame_box) boxes; /* those that are a column wide, in preorder */
	size_t cursor_box;
};

static void flame_fini(struct pane *pane)
{
	struct flame_pane *flame = (struct flame_pane *)pane;

	call_tree_fini(&flame->tree);
	vector_fini(&flame->boxes);
}

static const struct function *node_function(const struct flame_pane *flame,
					    const struct browser *browser, node_id node)
{
	static const struct function root = { "all", "", .flags = FUNCTION_MARKER };

	return node ? profile_function(browser->profile,
				       call_tree_node(&flame->tree, node)->function)
		    : &root;
}

static bool is_match(const struct flame_pane *flame, const struct browser *browser, node_id node)
{
	return node && *browser->search &&
	       browser_finds(browser, node_function(flame, browser, node)->name);
}

static void flame_fill(struct pane *pane, struct browser *browser)
{
	struct flame_pane *flame = (struct flame_pane *)pane;
	uint32_t depth = 0;
	node_id node = 0;
	bool matches;

	call_tree_build(
		&flame->tree, browser->profile, browser->scope.entries.items,
		browser->scope.entries.count,
		(struct call_tree_shape){ flame->inverted, .by_command = true, .mark_cut = true });
	flame->zoomed = flame->cursor = 0;
	flame->matched = 0;
	do {
		matches = is_match(flame, browser, node);
		flame->matched += matches ? call_tree_node(&flame->tree, node)->total.value : 0;
	} while ((node = call_tree_next(&flame->tree, node, !matches, &depth)));
}

/* The node of a new tree for the same functions as an old one, or for as many as it has. */
static node_id find_again(const struct call_tree *tree, const struct call_tree *old, node_id node)
{
	CLEANUP(vector_fini) VECTOR(function_id) functions = { 0 };
	node_id found = 0;

	for (; node; node = call_tree_node(old, node)->parent)
		vector_push(&functions, call_tree_node(old, node)->function);
	while (functions.count) {
		const function_id function = functions.items[--functions.count];

		node = call_tree_node(tree, found)->first_child;
		while (node && call_tree_node(tree, node)->function != function)
			node = call_tree_node(tree, node)->next_sibling;
		if (!node)
			break;
		found = node;
	}
	return found;
}

static void flame_update(struct pane *pane, struct browser *browser)
{
	struct flame_pane *flame = (struct flame_pane *)pane;
	CLEANUP(call_tree_fini) struct call_tree old = flame->tree;
	const node_id zoomed = flame->zoomed, cursor = flame->cursor;

	flame->tree = (struct call_tree){ 0 };
	flame_fill(pane, browser);
	flame->zoomed = find_again(&flame->tree, &old, zoomed);
	flame->cursor = find_again(&flame->tree, &old, cursor);
}

static void lay_out(struct flame_pane *flame)
{
	const struct call_tree *tree = &flame->tree;
	const double scale =
		COLS / (double)MAX(call_tree_node(tree, flame->zoomed)->total.value, 1);
	CLEANUP(vector_fini)
	VECTOR(uint64_t) next_starts = { 0 }; /* by depth below the zoomed node */
	uint32_t above = 0, depth = 0;
	node_id node;
	bool shown = true;

	for (node = flame->zoomed; node; node = call_tree_node(tree, node)->parent)
		above++;
	flame->boxes.count = 0;
	vector_extend_to(&flame->boxes, above + 1);
	node = flame->zoomed;
	for (uint32_t row = above + 1; row--; node = call_tree_node(tree, node)->parent)
		flame->boxes.items[row] = (struct flame_box){ node, row, 0, COLS };

	node = flame->zoomed;
	while ((node = call_tree_next(tree, node, shown, &depth)) && (int32_t)depth > 0) {
		vector_extend_to(&next_starts, (size_t)depth + 2);

		const uint64_t start = next_starts.items[depth];
		const uint64_t end = start + call_tree_node(tree, node)->total.value;
		const int left = (int)((double)start * scale + 0.5);
		const int width = (int)((double)end * scale + 0.5) - left;

		next_starts.items[depth] = end;
		next_starts.items[depth + 1] = start;
		shown = width > 0;
		if (shown)
			vector_push(&flame->boxes,
				    (struct flame_box){ node, above + depth, left, width });
	}
}

/* A resize can leave the cursor's node too narrow to show. */
static void place_cursor(struct flame_pane *flame)
{
	for (;; flame->cursor = call_tree_node(&flame->tree, flame->cursor)->parent)
		for (flame->cursor_box = 0; flame->cursor_box < flame->boxes.count;
		     flame->cursor_box++)
			if (flame->boxes.items[flame->cursor_box].node == flame->cursor)
				return;
}

static enum style box_style(const struct flame_pane *flame, const struct browser *browser,
			    node_id node)
{
	const struct function *function = node_function(flame, browser, node);

	if (node == flame->cursor)
		return STYLE_CURSOR;
	if (is_match(flame, browser, node))
		return STYLE_BOX_MATCH;
	if (function->flags & (FUNCTION_MARKER | FUNCTION_NOT_SAMPLED))
		return STYLE_BOX_LABEL;
	if (function->flags & FUNCTION_IN_KERNEL)
		return STYLE_BOX_KERNEL;
	return strstr(function->library, ".so") ? STYLE_BOX_LIBRARY : STYLE_BOX_PROGRAM;
}

static void draw_heading(const struct flame_pane *flame, const struct browser *browser)
{
	const struct weight *weight = &call_tree_node(&flame->tree, flame->cursor)->total;
	const struct profile_event *scope = &browser->scope;
	CLEANUP(buffer_fini) struct buffer text = { 0 };

	if (*browser->search)
		buffer_printf(&text, "%.2f%% matched | ", profile_percent(scope, flame->matched));
	buffer_printf(&text, "%.2f%% (%s) ", profile_percent(scope, weight->value),
		      measure_format(scope, weight).text);
	pane_append_function(&text, node_function(flame, browser, flame->cursor), (size_t)COLS);
	terminal_put(&browser->terminal, STYLE_HEADING, PANE_TOP, 0, COLS, buffer_text(&text), 0);
}

static void flame_draw(struct pane *pane, const struct browser *browser)
{
	struct flame_pane *flame = (struct flame_pane *)pane;
	const uint32_t height = (uint32_t)MAX(pane_height() - 1, 1);
	CLEANUP(buffer_fini) struct buffer name = { 0 };
	uint32_t depth;

	lay_out(flame);
	place_cursor(flame);
	depth = flame->boxes.items[flame->cursor_box].depth;
	flame->top = MAX(MIN(flame->top, depth) + height, depth + 1 + height / 3) - height;
	draw_heading(flame, browser);
	vector_for_each(box, &flame->boxes) {
		const enum style style = box_style(flame, browser, box->node);
		const int row = PANE_TOP + 1 + (int)(box->depth - flame->top);

		if (box->depth < flame->top || box->depth >= flame->top + height)
			continue;
		buffer_clear(&name);
		name_append_fitted(&name, node_function(flame, browser, box->node)->name,
				   (size_t)box->width - 1);
		terminal_put(&browser->terminal, style, row, box->left, 1, "|", 0);
		terminal_put(&browser->terminal, style, row, box->left + 1, box->width - 1,
			     buffer_text(&name), 0);
	}
	pane->function = call_tree_node(&flame->tree, flame->cursor)->function;
}

/* Moves to the nearest box in a direction of the preorder that is `deeper` than the cursor's. */
static void move_cursor(struct flame_pane *flame, ptrdiff_t direction, uint32_t deeper)
{
	const struct flame_box *boxes = flame->boxes.items;
	const uint32_t depth = boxes[flame->cursor_box].depth + deeper;

	for (size_t i = flame->cursor_box; (i += (size_t)direction) < flame->boxes.count;) {
		if (boxes[i].depth == depth)
			flame->cursor = boxes[i].node;
		if (boxes[i].depth == depth || deeper)
			return;
	}
}

static bool flame_press(struct pane *pane, struct browser *browser, int key)
{
	struct flame_pane *flame = (struct flame_pane *)pane;

	if (key == KEY_UP) {
		flame->cursor = call_tree_node(&flame->tree, flame->cursor)->parent;
	} else if (key == KEY_DOWN || key == KEY_LEFT || key == KEY_RIGHT) {
		move_cursor(flame, key == KEY_LEFT ? -1 : 1, key == KEY_DOWN);
	} else if (key == KEY_RETURN) {
		flame->zoomed = flame->cursor;
	} else if ((key == KEY_BACKSPACE || key == KEY_ESCAPE) && flame->zoomed) {
		flame->zoomed =
			key == KEY_ESCAPE ? 0 : call_tree_node(&flame->tree, flame->zoomed)->parent;
	} else if (key == 'r') {
		flame->inverted = !flame->inverted;
		flame_fill(pane, browser);
	} else {
		return key == 'f';
	}
	return true;
}

struct pane *flame_pane_new(void)
{
	static const struct pane_type type = {
		"Arrows move  Enter zoom  Backspace out  r invert  / search  a annotate  q back",
		flame_fill,
		flame_draw,
		flame_press,
		flame_fini,
		flame_update,
	};

	return xmemdup(&(struct flame_pane){ { &type } }, sizeof(struct flame_pane));
}
