#include "report/tui/terminal.h"

#include "report/format/color.h"
#include "report/tui/glyph.h"

#include <errno.h>
#include <locale.h>

enum {
	DEFAULT_COLOR = -1,
	ESCAPE_DELAY_MS = 50,
	DELETE = 127,
};

struct look {
	short foreground;
	short background;
	attr_t with_color;
	attr_t without_color;
};

static const struct look looks[STYLE_COUNT] = {
	[STYLE_PLAIN] = { DEFAULT_COLOR, DEFAULT_COLOR },
	[STYLE_BAR] = { COLOR_WHITE, COLOR_BLUE, A_BOLD, A_REVERSE },
	[STYLE_CURSOR] = { DEFAULT_COLOR, DEFAULT_COLOR, A_REVERSE, A_REVERSE | A_BOLD },
	[STYLE_HEADING] = { DEFAULT_COLOR, DEFAULT_COLOR, A_BOLD, A_BOLD },
	[STYLE_HOT] = { COLOR_RED, DEFAULT_COLOR },
	[STYLE_WARM] = { COLOR_GREEN, DEFAULT_COLOR },
	[STYLE_SOURCE] = { COLOR_CYAN, DEFAULT_COLOR },
	[STYLE_BOX_LABEL] = { COLOR_BLACK, COLOR_GREEN, 0, A_UNDERLINE },
	[STYLE_BOX_PROGRAM] = { COLOR_BLACK, COLOR_YELLOW, 0, A_UNDERLINE },
	[STYLE_BOX_LIBRARY] = { COLOR_BLACK, COLOR_CYAN, 0, A_UNDERLINE },
	[STYLE_BOX_KERNEL] = { COLOR_WHITE, COLOR_RED, 0, A_UNDERLINE },
	[STYLE_BOX_MATCH] = { COLOR_WHITE, COLOR_MAGENTA, A_BOLD, A_UNDERLINE | A_BOLD },
};

static void choose_styles(struct terminal *terminal, bool colored)
{
	colored = colored && has_colors() && start_color() == OK && use_default_colors() == OK;
	for (int style = STYLE_PLAIN + 1; style < STYLE_COUNT; style++) {
		const struct look *look = &looks[style];

		if (colored && init_pair((short)style, look->foreground, look->background) == OK)
			terminal->styles[style] = (attr_t)COLOR_PAIR(style) | look->with_color;
		else
			terminal->styles[style] = look->without_color;
	}
}

bool terminal_init(struct terminal *terminal, FILE *out, bool colored, struct error *error)
{
	*terminal = (struct terminal){ .keyboard = fopen("/dev/tty", "re") };
	if (!terminal->keyboard)
		return error_set_system(error, errno, "cannot open the terminal");
	setlocale(LC_CTYPE, "");
	terminal->screen = newterm(NULL, out, terminal->keyboard);
	if (!terminal->screen)
		return error_set(error, "ncurses does not know the terminal that TERM names");
	cbreak();
	noecho();
	curs_set(0);
	keypad(stdscr, true);
	set_escdelay(ESCAPE_DELAY_MS);
	choose_styles(terminal, colored);
	return true;
}

void terminal_fini(struct terminal *terminal)
{
	if (terminal->screen) {
		endwin();
		delscreen(terminal->screen);
	}
	if (terminal->keyboard)
		fclose(terminal->keyboard);
}

void terminal_put(const struct terminal *terminal, enum style style, int row, int column, int width,
		  const char *text, size_t skip)
{
	if (width <= 0 || move(row, column) == ERR)
		return;
	(void)wattrset(stdscr, (int)terminal->styles[style]);
	hline(' ', width);
	for (size_t at = 0; *text;) {
		wchar_t character;
		const size_t columns = glyph_take(&text, &character);

		if (at + columns > skip + (size_t)width)
			break;
		if (at >= skip)
			mvaddnwstr(row, column + (int)(at - skip), &character, 1);
		at += columns;
	}
}

int terminal_read_key(void)
{
	int key;

	do {
		errno = 0;
		key = getch();
	} while (key == ERR && errno == EINTR);
	if (key == KEY_ENTER || key == '\r')
		return KEY_RETURN;
	return key == DELETE || key == '\b' ? KEY_BACKSPACE : key;
}

int terminal_take_key(void)
{
	nodelay(stdscr, true);

	const int key = terminal_read_key();

	nodelay(stdscr, false);
	return key == ERR ? KEY_NONE : key;
}

enum style style_of_percent(double percent)
{
	if (percent >= HOT_PERCENT)
		return STYLE_HOT;
	return percent >= WARM_PERCENT ? STYLE_WARM : STYLE_PLAIN;
}
