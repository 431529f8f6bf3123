/* Each kind of pane. */
#pragma once

#include "report/tui/browser.h"

/* The overhead table, whose rows open into trees. */
struct pane *table_pane_new(void);

struct pane *butterfly_pane_new(function_id function);
struct pane *annotation_pane_new(function_id function);
struct pane *flame_pane_new(void);

/* Offers the threads of a command, or all if that is NULL. With only one, it zooms at once. */
void threads_pane_open(struct browser *browser, const char *command);

/* Shows a copy of printable lines, and wraps the long ones. */
struct pane *text_pane_new(const char *text);

static inline void pane_append_function(struct buffer *text, const struct function *function)
{
	buffer_printf(text, "%s%s", function->name, function_suffix(function));
}
