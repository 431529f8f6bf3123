/* A file apart, because <term.h> defines hundreds of common words as macros. */
#include "base/file.h"
#include "report/tui/tui.h"

#include <curses.h>
#include <fcntl.h>
#include <term.h>
#include <unistd.h>

bool tui_is_possible(void)
{
	CLEANUP(file_closep) int keyboard = -1;
	bool moves_cursor;
	int status;

	if (!isatty(STDOUT_FILENO))
		return false;
	keyboard = open("/dev/tty", O_RDONLY | O_CLOEXEC);
	if (keyboard < 0 || setupterm(NULL, STDOUT_FILENO, &status) != OK)
		return false;
	moves_cursor = cursor_address != NULL;
	del_curterm(cur_term);
	return moves_cursor;
}
