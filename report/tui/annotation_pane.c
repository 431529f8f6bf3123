#include "report/annotate/annotation.h"
#include "report/tui/list.h"
#include "report/tui/panes.h"

struct annotation_pane {
	struct pane pane;
	struct list list;
	function_id annotated;
	bool without_source;
	struct annotation annotation;
	VECTOR(const struct annotation_row *) shown;
};

static void annotation_pane_fini(struct pane *pane)
{
	struct annotation_pane *view = (struct annotation_pane *)pane;

	annotation_fini(&view->annotation);
	vector_fini(&view->shown);
}

static void list_rows(struct annotation_pane *view)
{
	view->shown.count = 0;
	vector_for_each(row, &view->annotation.rows)
		if (!view->without_source ||
		    (row->kind != ANNOTATION_SOURCE && row->kind != ANNOTATION_HOT_LINE))
			vector_push(&view->shown, row);
	view->list.count = view->shown.count;
}

/* Whether instruction `a` comes before `b` in the order of heat. */
static bool is_hotter(const struct annotation_pane *view, size_t a, size_t b)
{
	const uint64_t left = view->shown.items[a]->total, right = view->shown.items[b]->total;

	return left != right ? left > right : a < b;
}

static bool is_hit(const struct annotation_pane *view, size_t line)
{
	return view->shown.items[line]->kind == ANNOTATION_INSTRUCTION &&
	       view->shown.items[line]->total;
}

/* Moves to the next instruction in the order of heat, or starts again at one end of it. */
static void step_by_heat(struct annotation_pane *view, bool to_colder, bool from_end)
{
	const size_t from = view->list.cursor;
	bool found = false;

	from_end |= !is_hit(view, from);
	for (size_t line = 0; line < view->shown.count; line++) {
		if (!is_hit(view, line) ||
		    (!from_end && (line == from || is_hotter(view, from, line) != to_colder)))
			continue;
		if (!found || is_hotter(view, line, view->list.cursor) == to_colder)
			view->list.cursor = line;
		found = true;
	}
}

static void find_next(struct annotation_pane *view, const struct browser *browser)
{
	for (size_t step = 1; step <= view->shown.count; step++) {
		const size_t line = (view->list.cursor + step) % view->shown.count;

		if (browser_finds(browser, view->shown.items[line]->text)) {
			view->list.cursor = line;
			return;
		}
	}
}

/* From one of the hottest lines to its heaviest run of instructions. */
static void go_to_line(struct annotation_pane *view)
{
	const struct annotation_row *wanted = view->shown.items[view->list.cursor];
	uint64_t heaviest = 0;

	for (size_t line = 0; line < view->shown.count; line++) {
		const struct annotation_row *row = view->shown.items[line];

		if (row->kind == ANNOTATION_SOURCE && row->file == wanted->file &&
		    row->line == wanted->line && row->total > heaviest) {
			heaviest = row->total;
			view->list.cursor = line;
		}
	}
}

/* The list of hottest lines has it first. Without source, it is the hottest instruction. */
static void go_to_hottest_line(struct annotation_pane *view)
{
	for (size_t line = 0; line < view->shown.count; line++)
		if (view->shown.items[line]->kind == ANNOTATION_HOT_LINE) {
			view->list.cursor = line;
			go_to_line(view);
			return;
		}
	step_by_heat(view, true, true);
}

static void build(struct annotation_pane *view, const struct browser *browser)
{
	annotation_fini(&view->annotation);
	view->annotation = (struct annotation){ 0 };
	annotation_build(&view->annotation, browser->profile, &browser->scope, view->annotated);
	list_rows(view);
}

static void annotation_pane_fill(struct pane *pane, struct browser *browser)
{
	struct annotation_pane *view = (struct annotation_pane *)pane;
	const bool is_new = !view->shown.count;

	build(view, browser);
	if (is_new)
		go_to_hottest_line(view);
	else if (*browser->search)
		find_next(view, browser);
}

/* Rows come and go with the samples, so the cursor keeps to its instruction or source line. */
static void annotation_pane_update(struct pane *pane, struct browser *browser)
{
	struct annotation_pane *view = (struct annotation_pane *)pane;
	const size_t cursor = view->list.cursor;
	const struct annotation_row old = *view->shown.items[cursor];
	size_t nearest = SIZE_MAX;

	build(view, browser);
	view->list.cursor = MIN(cursor, view->shown.count - 1);
	if (old.kind != ANNOTATION_INSTRUCTION && old.kind != ANNOTATION_SOURCE)
		return;
	for (size_t line = 0; line < view->shown.count; line++) {
		const struct annotation_row *row = view->shown.items[line];

		if (row->kind == old.kind && row->address == old.address && row->line == old.line &&
		    (nearest == SIZE_MAX || (nearest < cursor && line < 2 * cursor - nearest)))
			nearest = line;
	}
	if (nearest != SIZE_MAX)
		list_follow(&view->list, nearest);
}

static enum style describe_line(struct pane *pane, const struct browser *browser, size_t line,
				struct buffer *text)
{
	const struct annotation_pane *view = (struct annotation_pane *)pane;
	const struct annotation_row *row = view->shown.items[line];
	const enum style style = style_of_percent(annotation_heat(&view->annotation, row));

	(void)browser;
	annotation_append_row(&view->annotation, row, text);
	if (row->kind == ANNOTATION_HEADING)
		return STYLE_HEADING;
	return style == STYLE_PLAIN && row->kind == ANNOTATION_SOURCE ? STYLE_SOURCE : style;
}

static void annotation_pane_draw(struct pane *pane, const struct browser *browser)
{
	struct annotation_pane *view = (struct annotation_pane *)pane;

	list_draw(&view->list, pane, browser, NULL, describe_line);
	pane->function = view->annotated;
}

static bool annotation_pane_press(struct pane *pane, struct browser *browser, int key)
{
	struct annotation_pane *view = (struct annotation_pane *)pane;

	if (key == 'H' || key == KEY_TAB || key == KEY_BTAB) {
		step_by_heat(view, key != KEY_BTAB, key == 'H');
	} else if (key == KEY_RETURN) {
		go_to_line(view);
	} else if (key == 'n') {
		find_next(view, browser);
	} else if (key == 's') {
		view->without_source = !view->without_source;
		list_rows(view);
	} else {
		return key == 'a' || list_press(&view->list, key);
	}
	return true;
}

struct pane *annotation_pane_new(function_id function)
{
	static const struct pane_type type = {
		"H hottest  Tab next hot  Enter go to line  s source  / search  n next  q back",
		annotation_pane_fill,
		annotation_pane_draw,
		annotation_pane_press,
		annotation_pane_fini,
		annotation_pane_update,
	};

	return xmemdup(&(struct annotation_pane){ { &type }, .annotated = function },
		       sizeof(struct annotation_pane));
}
