/* Each kind of pane. */
#pragma once

#include "base/text.h"
#include "report/format/name.h"
#include "report/tui/browser.h"

/* The overhead table, whose rows open into trees. */
struct pane *table_pane_new(bool is_live);

struct pane *butterfly_pane_new(function_id function);
struct pane *annotation_pane_new(function_id function);
struct pane *flame_pane_new(void);

/* Offers the threads of a command, or all if that is NULL. With only one, it zooms at once. */
void threads_pane_open(struct browser *browser, const char *command);

/* Shows a copy of printable lines, and wraps the long ones. */
struct pane *text_pane_new(const char *text);

/* Appends the name, fitted into what a line of `width` columns has left. */
static inline void pane_append_function(struct buffer *text, const struct function *function,
					size_t width)
{
	const size_t used =
		text_count_characters(buffer_text(text)) + strlen(function_suffix(function));

	name_append_fitted(text, function->name, MAX(width - MIN(width, used), LEAST_NAME_WIDTH));
	buffer_append_text(text, function_suffix(function));
}
