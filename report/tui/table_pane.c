#include "report/profile/call_tree.h"
#include "report/tui/list.h"
#include "report/tui/panes.h"
#include "report/tui/table_layout.h"

enum {
	INDENT_LIMIT = 200,
	NODE_PREFIX_WIDTH = 14, /* " + 100.00% <- " */
	EXPAND_ALL_ROW_LIMIT = 200,
};

/* Lighter branches stay closed when a whole tree is opened. */
#define EXPAND_ALL_PERCENT 0.5

/* A row and, once it has been opened, its tree. */
struct branch {
	const struct row *row;
	struct call_tree tree;
	bool *open;	   /* by node; NULL until there is a tree */
	node_id top;	   /* the node that the row itself stands for */
	uint64_t identity; /* in a live view: the same for that row after a refresh */
};

struct line {
	uint32_t branch;
	node_id node; /* 0 for the row itself */
	uint32_t indent;
};

struct table_pane {
	struct pane pane;
	struct list list;
	struct table_layout layout;
	bool by_self;
	bool reversed; /* trees lead the other way than they would */
	VECTOR(struct branch) branches;
	VECTOR(struct line) lines;
};

static void close_branches(struct table_pane *table)
{
	vector_for_each(branch, &table->branches) {
		call_tree_fini(&branch->tree);
		free(branch->open);
		*branch = (struct branch){ branch->row, .identity = branch->identity };
	}
}

static void table_pane_fini(struct pane *pane)
{
	struct table_pane *table = (struct table_pane *)pane;

	close_branches(table);
	table_layout_fini(&table->layout);
	vector_fini(&table->branches);
	vector_fini(&table->lines);
}

/* Of a row with much time of its own one asks who called it. */
static bool shows_callers(const struct table_pane *table)
{
	return table->by_self != table->reversed;
}

static bool is_by_function(const struct table_pane *table)
{
	return rows_use_key(&table->layout.rows, SORT_SYMBOL) ||
	       rows_split_functions(&table->layout.rows);
}

static bool counts_in_row(struct table_pane *table, const struct row *row,
			  const struct entry *entry)
{
	const struct profile *profile = table->layout.rows.profile;
	bool found = rows_self_label(&table->layout.rows, entry) == row->label;

	for (path_id path = entry->path; table->layout.children && path && !found;
	     path = profile_path(profile, path)->callers)
		found = table->layout.rows.labels[profile_path(profile, path)->location] ==
			row->label;
	return found && rows_top(&table->layout.rows, entry) == row->top;
}

static void grow_tree(struct table_pane *table, const struct browser *browser,
		      struct branch *branch)
{
	CLEANUP(vector_fini) VECTOR(struct entry) entries = { 0 };
	const struct call_tree_shape shape = {
		.inverted = shows_callers(table),
		.mark_cut = true,
		.from = is_by_function(table) ? rows_function(&table->layout.rows, branch->row) : 0,
	};

	if (branch->open)
		return;
	vector_for_each(entry, &browser->scope.entries)
		if (counts_in_row(table, branch->row, entry))
			vector_push(&entries, *entry);
	call_tree_build(&branch->tree, browser->profile, entries.items, entries.count, shape);
	branch->open = xcalloc(branch->tree.nodes.count, sizeof *branch->open);
	branch->top = shape.from ? call_tree_node(&branch->tree, 0)->first_child : 0;
}

static bool is_only_child(const struct call_tree *tree, node_id id)
{
	const node_id first = call_tree_node(tree, call_tree_node(tree, id)->parent)->first_child;

	return !call_tree_node(tree, first)->next_sibling;
}

/* As in perf, a chain with no forks runs straight down, so that deep stacks stay on the screen. */
static void list_tree(struct table_pane *table, uint32_t index)
{
	const struct branch *branch = &table->branches.items[index];
	const struct call_tree *tree = &branch->tree;
	AUTO_FREE uint32_t *indents = xcalloc(tree->nodes.count, sizeof *indents);
	uint32_t depth = !!branch->top;

	for (node_id id = branch->top; (id = call_tree_next(tree, id, branch->open[id], &depth));) {
		const node_id parent = call_tree_node(tree, id)->parent;

		indents[id] =
			indents[parent] + (parent == branch->top || !is_only_child(tree, id) ||
					   !is_only_child(tree, parent));
		vector_push(&table->lines,
			    (struct line){ index, id, MIN(indents[id], INDENT_LIMIT) });
	}
}

static void list_lines(struct table_pane *table)
{
	table->lines.count = 0;
	for (uint32_t i = 0; i < table->branches.count; i++) {
		vector_push(&table->lines, (struct line){ i });
		if (table->branches.items[i].open)
			list_tree(table, i);
	}
	table->list.count = table->lines.count;
}

/* The search looks in the last column. */
static bool is_wanted(const struct rows *rows, const struct browser *browser, const struct row *row)
{
	const struct function *function =
		profile_function(browser->profile, rows_function(rows, row));
	CLEANUP(buffer_fini) struct buffer value = { 0 };

	if ((browser->zoomed_library && function->library != browser->zoomed_library) ||
	    (browser->zoomed_to_kernel && !(function->flags & FUNCTION_IN_KERNEL)))
		return false;
	rows_append_field(&value, rows, row, rows->keys[rows->key_count - 1], true);
	return browser_finds(browser, buffer_text(&value));
}

static uint64_t identify_row(const struct rows *rows, const struct row *row)
{
	CLEANUP(buffer_fini) struct buffer text = { 0 };

	for (size_t i = 0; i < rows->key_count; i++) {
		rows_append_field(&text, rows, row, rows->keys[i], true);
		buffer_append_byte(&text, 0);
	}
	return hash_bytes(text.bytes, text.size);
}

static void table_fill(struct pane *pane, struct browser *browser)
{
	struct table_pane *table = (struct table_pane *)pane;

	table_pane_fini(pane);
	*table = (struct table_pane){ { pane->type }, .reversed = table->reversed };
	table_layout_init(&table->layout, browser->profile, &browser->scope, &browser->options);
	table->by_self = browser->by_self || !table->layout.children;
	if (table->by_self)
		rows_sort_by_self(&table->layout.rows);
	vector_for_each(row, &table->layout.rows.all)
		if (is_wanted(&table->layout.rows, browser, row))
			vector_push(&table->branches, (struct branch){ row });
	if (browser->live)
		vector_for_each(branch, &table->branches)
			branch->identity = identify_row(&table->layout.rows, branch->row);
	list_lines(table);
}

/* A number for a line that a refresh does not change. Node 0 gives that of the row. */
static uint64_t identify_node(const struct branch *branch, node_id node)
{
	uint64_t identity = branch->identity;

	for (; node && node != branch->top; node = call_tree_node(&branch->tree, node)->parent)
		identity = hash_u64(identity + call_tree_node(&branch->tree, node)->function);
	return identity;
}

static uint64_t identify_line(const struct table_pane *table, const struct line *line)
{
	return identify_node(&table->branches.items[line->branch], line->node);
}

static void reopen(struct table_pane *table, const struct browser *browser, struct branch *branch,
		   const struct map *was_open)
{
	uint32_t depth;

	grow_tree(table, browser, branch);
	branch->open[branch->top] = true;
	depth = !!branch->top;
	for (node_id id = branch->top;
	     (id = call_tree_next(&branch->tree, id, branch->open[id], &depth));)
		branch->open[id] = map_get(was_open, identify_node(branch, id));
}

/* A cursor that is at the top of a closed table stays there, and any other follows its line. */
static void table_update(struct pane *pane, struct browser *browser)
{
	struct table_pane *table = (struct table_pane *)pane;
	CLEANUP(map_fini) struct map was_open = { 0 };
	const struct list list = table->list;
	uint64_t cursor_row = 0, cursor_line = 0;

	vector_for_each(line, &table->lines) {
		const struct branch *branch = &table->branches.items[line->branch];

		if (branch->open && branch->open[line->node ?: branch->top])
			map_set(&was_open, identify_line(table, line), true);
	}
	if (list.cursor < table->lines.count && (list.cursor || was_open.count)) {
		cursor_row = table->branches.items[table->lines.items[list.cursor].branch].identity;
		cursor_line = identify_line(table, &table->lines.items[list.cursor]);
	}
	table_fill(pane, browser);
	vector_for_each(branch, &table->branches)
		if (map_get(&was_open, branch->identity))
			reopen(table, browser, branch, &was_open);
	table->list = list;
	list_lines(table);
	vector_for_each(line, &table->lines)
		if (table->branches.items[line->branch].identity == cursor_row &&
		    (!line->node || identify_line(table, line) == cursor_line))
			list_follow(&table->list, (size_t)(line - table->lines.items));
}

static char fold_mark(const struct branch *branch, node_id node)
{
	if (!branch->open)
		return '+';
	if (!call_tree_node(&branch->tree, node)->first_child)
		return ' ';
	return branch->open[node] ? '-' : '+';
}

static enum style describe_line(struct pane *pane, const struct browser *browser, size_t index,
				struct buffer *text)
{
	const struct table_pane *table = (struct table_pane *)pane;
	const struct line *line = &table->lines.items[index];
	const struct branch *branch = &table->branches.items[line->branch];

	if (!line->node) {
		buffer_append_byte(text, (uint8_t)fold_mark(branch, branch->top));
		table_layout_append_row(&table->layout, branch->row, list_width(&table->list),
					text);
		return style_of_percent(
			profile_percent(&browser->scope, branch->row->now.self.value));
	}

	const struct call_node *node = call_tree_node(&branch->tree, line->node);
	const size_t width = list_width(&table->list);

	buffer_printf(text, "%*s%c %6.2f%% %s",
		      1 + (int)MIN(2 * line->indent,
				   width - MIN(width, NODE_PREFIX_WIDTH + LEAST_NAME_WIDTH)),
		      "", fold_mark(branch, line->node),
		      profile_percent(&browser->scope, node->total.value),
		      shows_callers(table) ? "<- " : "");
	pane_append_function(text, profile_function(browser->profile, node->function), width);
	return STYLE_PLAIN;
}

static void table_draw(struct pane *pane, const struct browser *browser)
{
	struct table_pane *table = (struct table_pane *)pane;
	CLEANUP(buffer_fini) struct buffer heading = { 0 };

	table_layout_append_heading(&table->layout, list_width(&table->list), &heading);
	list_draw(&table->list, pane, browser, buffer_text(&heading), describe_line);
	if (!table->lines.count)
		return;

	const struct line *line = &table->lines.items[table->list.cursor];
	const struct branch *branch = &table->branches.items[line->branch];

	pane->thread = profile_thread(browser->profile,
				      table->layout.rows.tops.items[branch->row->top].thread);
	pane->function = line->node ? call_tree_node(&branch->tree, line->node)->function
				    : rows_function(&table->layout.rows, branch->row);
}

/* Opening a node also opens the chain below it, as far as the first fork. */
static void toggle(struct branch *branch, node_id node)
{
	const struct call_tree *tree = &branch->tree;

	branch->open[node] = !branch->open[node];
	if (branch->open[node])
		while ((node = call_tree_node(tree, node)->first_child) &&
		       is_only_child(tree, node))
			branch->open[node] = true;
}

static void open_all(struct table_pane *table, const struct browser *browser, struct branch *branch)
{
	grow_tree(table, browser, branch);
	for (node_id id = 0; id < branch->tree.nodes.count; id++)
		branch->open[id] =
			id == branch->top ||
			profile_percent(&browser->scope,
					call_tree_node(&branch->tree, id)->total.value) >=
				EXPAND_ALL_PERCENT;
}

static bool fold(struct table_pane *table, struct browser *browser, struct line line, int key)
{
	struct branch *branch = &table->branches.items[line.branch];

	if (key == KEY_RETURN || key == '+') {
		grow_tree(table, browser, branch);
		toggle(branch, line.node ?: branch->top);
	} else if (key == 'e') {
		open_all(table, browser, branch);
	} else if (key == 'E') {
		for (size_t i = 0; i < MIN(table->branches.count, EXPAND_ALL_ROW_LIMIT); i++)
			open_all(table, browser, &table->branches.items[i]);
	} else if (key == 'C') {
		close_branches(table);
	} else if (key == 'r') {
		table->reversed = !table->reversed;
		close_branches(table);
		grow_tree(table, browser, branch);
		toggle(branch, branch->top);
		browser->message = shows_callers(table) ? "Trees now show callers."
							: "Trees now show callees.";
	} else {
		return false;
	}
	return true;
}

static bool rearrange(struct browser *browser, int key)
{
	bool *apart = &browser->options.keeps_threads_apart;

	if (key == 's') {
		browser->by_self = !browser->by_self;
		browser->message = browser->by_self ? "Sorted by Self." : "Sorted by Children.";
	} else if (key == 'm') {
		*apart = !*apart;
		browser->message = *apart ? "Threads go by their own names."
					  : "A program's threads are merged.";
	} else {
		return false;
	}
	browser_refill(browser);
	return true;
}

static bool table_press(struct pane *pane, struct browser *browser, int key)
{
	struct table_pane *table = (struct table_pane *)pane;

	if (list_press(&table->list, key) || rearrange(browser, key))
		return true;
	if (!table->lines.count)
		return false;

	const struct line before = table->lines.items[table->list.cursor];

	if (!fold(table, browser, before, key))
		return false;
	list_lines(table);
	/* The cursor stays on its line, or else on that line's row. */
	vector_for_each(line, &table->lines)
		if (line->branch == before.branch &&
		    (!line->node || (line->node == before.node && key != 'r')))
			table->list.cursor = (size_t)(line - table->lines.items);
	return true;
}

struct pane *table_pane_new(bool is_live)
{
	static const struct pane_type types[] = {
		{ "Enter open  b callers  a annotate  f flame  s sort  / search  ? help  q quit",
		  table_fill, table_draw, table_press, table_pane_fini },
		{ "Enter open  b callers  a annotate  f flame  p freeze  w save  ? help  q quit",
		  table_fill, table_draw, table_press, table_pane_fini, table_update },
	};

	return xmemdup(&(struct table_pane){ { &types[is_live] } }, sizeof(struct table_pane));
}
