#include "record/status/status_line.h"

#include "base/clock.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#define NAME "cgrec: "

#define SAVE_CURSOR "\0337"
#define RESTORE_CURSOR "\0338"
/* Down and up again, which scrolls if the cursor is on the last row. */
#define LEAVE_LAST_ROW "\033D\033M"
#define SCROLL_DOWN_TO_ROW "\033[1;%ur"
#define SCROLL_ALL "\033[r"
#define WIPE_ROW "\033[%uH\r\033[K"

enum {
	LEAST_ROWS = 3
};

static bool terminal_is_free(void)
{
	const pid_t foreground = tcgetpgrp(STDERR_FILENO);
	struct termios modes;

	return (foreground < 0 || foreground == getpgrp()) &&
	       tcgetattr(STDERR_FILENO, &modes) == 0 && (modes.c_lflag & ICANON);
}

void status_line_show(struct status_line *line, const char *text)
{
	struct winsize size;

	if (clock_now_ns() < line->plain.due_ns)
		return;
	if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_row < LEAST_ROWS ||
	    size.ws_col < sizeof NAME) {
		progress_show(&line->plain, "%s", text);
		return;
	}
	if (!terminal_is_free()) {
		status_line_clear(line);
		return;
	}
	/* One write, so that no output of the command comes in between. */
	fprintf(stderr, "%s" SAVE_CURSOR SCROLL_DOWN_TO_ROW WIPE_ROW NAME "%.*s" RESTORE_CURSOR,
		line->row == size.ws_row ? "" : LEAVE_LAST_ROW, size.ws_row - 1u, size.ws_row,
		size.ws_col - (int)sizeof NAME, text);
	line->row = size.ws_row;
}

void status_line_clear(struct status_line *line)
{
	progress_clear(&line->plain);
	if (line->row)
		fprintf(stderr, SAVE_CURSOR SCROLL_ALL WIPE_ROW RESTORE_CURSOR, line->row);
	line->row = 0;
}
