/*
 * The live line of a long recording. The command writes to the same terminal, so the line takes
 * the bottom row out of the region that scrolls, where neither can draw over the other.
 */
#pragma once

#include "base/progress.h"

struct status_line {
	struct progress plain; /* serves on a terminal whose size is unknown */
	unsigned row;	       /* that is held, or 0 */
};

/* Draws nothing from the background, nor while a program such as an editor has the terminal. */
void status_line_show(struct status_line *line, const char *text);

/* Gives the row back. */
void status_line_clear(struct status_line *line);
