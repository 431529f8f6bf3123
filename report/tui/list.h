/* A cursor in lines that scroll up, down and sideways. All zero is at the top of an empty list. */
#pragma once

#include "report/tui/browser.h"

struct list {
	size_t count;
	size_t cursor;
	size_t top;
	size_t shift; /* columns hidden at the left */
	bool was_drawn;
};

/* Appends a line's text and returns its style. */
typedef enum style list_describe(struct pane *pane, const struct browser *browser, size_t line,
				 struct buffer *text);

/* Keeps the cursor within the lines and on the screen. `heading` may be NULL. */
void list_draw(struct list *list, struct pane *pane, const struct browser *browser,
	       const char *heading, list_describe *describe);

/* How many columns a line should fit into. Scrolling sideways shows lines in full. */
static inline size_t list_width(const struct list *list)
{
	return list->shift ? SIZE_MAX : (size_t)COLS;
}

/* For a cursor whose line has moved: it stays on the same row of the screen, if it can. */
static inline void list_follow(struct list *list, size_t line)
{
	const size_t row = list->cursor - MIN(list->cursor, list->top);

	list->top = list->top ? line - MIN(line, row) : 0;
	list->cursor = line;
}

/* False for a key that moves nothing. */
bool list_press(struct list *list, int key);
