/* Lines to read: the help, and the report's header. */
#include "report/tui/list.h"
#include "report/tui/panes.h"

struct text_range {
	const char *start;
	size_t length;
};

struct text_pane {
	struct pane pane;
	struct list list;
	char *text;
	VECTOR(struct text_range) lines;
};

static void text_fini(struct pane *pane)
{
	struct text_pane *view = (struct text_pane *)pane;

	free(view->text);
	vector_fini(&view->lines);
}

/* Breaks at spaces. A character is never wider than its bytes, so bytes can stand for columns. */
static void wrap(struct text_pane *view)
{
	view->lines.count = 0;
	for (const char *start = view->text; *start;) {
		size_t length = strcspn(start, "\n");
		const char *space =
			length > (size_t)COLS ? memrchr(start, ' ', (size_t)COLS + 1) : NULL;

		if (space)
			length = (size_t)(space - start);
		vector_push(&view->lines, (struct text_range){ start, length });
		start += length + !!start[length];
	}
	view->list.count = view->lines.count;
}

static enum style describe_line(struct pane *pane, const struct browser *browser, size_t index,
				struct buffer *text)
{
	const struct text_range *line = &((struct text_pane *)pane)->lines.items[index];

	(void)browser;
	buffer_append(text, line->start, line->length);
	return STYLE_PLAIN;
}

static void text_draw(struct pane *pane, const struct browser *browser)
{
	struct text_pane *view = (struct text_pane *)pane;

	wrap(view);
	list_draw(&view->list, pane, browser, NULL, describe_line);
}

static bool text_press(struct pane *pane, struct browser *browser, int key)
{
	if (!list_press(&((struct text_pane *)pane)->list, key))
		browser_close(browser);
	return true;
}

struct pane *text_pane_new(const char *text)
{
	static const struct pane_type type = {
		"Arrows scroll; any other key goes back", NULL, text_draw, text_press, text_fini,
	};

	return xmemdup(&(struct text_pane){ { &type }, .text = xstrdup(text) },
		       sizeof(struct text_pane));
}
