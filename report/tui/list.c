#include "report/tui/list.h"

enum {
	SHIFT_STEP = 16,
};

void list_draw(struct list *list, struct pane *pane, const struct browser *browser,
	       const char *heading, list_describe *describe)
{
	const int first_row = PANE_TOP + !!heading;
	const size_t height = (size_t)MAX(pane_height() - !!heading, 1);
	CLEANUP(buffer_fini) struct buffer text = { 0 };

	list->cursor = MIN(list->cursor, MAX(list->count, 1) - 1);
	/* A jump, unlike a step or a page, puts its line in the middle. */
	if (list->cursor >= list->top + (list->was_drawn ? 2 * height : height * 3 / 4))
		list->top = list->cursor - height / 2;
	list->top = MIN(list->top, MIN(list->cursor, list->count - MIN(list->count, height)));
	list->top = MAX(list->top + height, list->cursor + 1) - height;
	list->was_drawn = true;
	if (heading)
		terminal_put(&browser->terminal, STYLE_HEADING, PANE_TOP, 0, COLS, heading,
			     list->shift);
	for (size_t line = list->top; line < MIN(list->count, list->top + height); line++) {
		const enum style style = describe(pane, browser, line, &text);

		terminal_put(&browser->terminal, line == list->cursor ? STYLE_CURSOR : style,
			     first_row + (int)(line - list->top), 0, COLS, buffer_text(&text),
			     list->shift);
		buffer_clear(&text);
	}
	if (!list->count)
		terminal_put(&browser->terminal, STYLE_PLAIN, first_row, 0, COLS,
			     browser->live && !browser->profile->facts.samples_read
				     ? "No samples in this time."
				     : "Nothing to show. Esc undoes a search or zoom.",
			     0);
}

bool list_press(struct list *list, int key)
{
	const size_t last = MAX(list->count, 1) - 1;
	const bool by_page = key == KEY_PPAGE || key == KEY_NPAGE || key == ' ';
	const size_t step = by_page ? (size_t)MAX(pane_height() - 2, 1) : 1;

	if (key == KEY_UP || key == KEY_PPAGE)
		list->cursor -= MIN(list->cursor, step);
	else if (key == KEY_DOWN || by_page)
		list->cursor = MIN(list->cursor + step, last);
	else if (key == KEY_HOME || key == KEY_END)
		list->cursor = key == KEY_HOME ? 0 : last;
	else if (key == KEY_RIGHT)
		list->shift += SHIFT_STEP;
	else if (key == KEY_LEFT && list->shift)
		list->shift -= SHIFT_STEP;
	else
		return false;
	return true;
}
