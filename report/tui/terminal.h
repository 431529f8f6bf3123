/* What the browser needs of ncurses: styled text that never passes its bounds, and keys. */
#pragma once

#include "base/error.h"

#include <curses.h>

enum {
	KEY_TAB = '\t',
	KEY_RETURN = '\n',
	KEY_ESCAPE = 27,
	KEY_HANGUP = ERR,
	KEY_NONE = ERR - 1,
};

enum style {
	STYLE_PLAIN,
	STYLE_BAR,
	STYLE_CURSOR,
	STYLE_HEADING,
	STYLE_HOT,
	STYLE_WARM,
	STYLE_SOURCE,
	STYLE_BOX_LABEL,
	STYLE_BOX_PROGRAM,
	STYLE_BOX_LIBRARY,
	STYLE_BOX_KERNEL,
	STYLE_BOX_MATCH,
	STYLE_COUNT,
};

struct terminal {
	SCREEN *screen;
	FILE *keyboard; /* not standard input, which may have been the recording */
	attr_t styles[STYLE_COUNT];
};

bool terminal_init(struct terminal *terminal, FILE *out, bool colored, struct error *error);
void terminal_fini(struct terminal *terminal);

/* Fills `width` columns with printable text, less its first `skip` columns, then spaces. */
void terminal_put(const struct terminal *terminal, enum style style, int row, int column, int width,
		  const char *text, size_t skip);

/* Shows what was drawn and waits. Each spelling of Enter and of Backspace gives one key. */
int terminal_read_key(void);

/* The same without waiting: KEY_NONE if none was pressed. */
int terminal_take_key(void);

/* perf's colour for a percentage. */
enum style style_of_percent(double percent);
