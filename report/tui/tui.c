/* The browser's loop, and the keys that work in every pane. */
#include "report/tui/tui.h"

#include "base/file.h"
#include "report/profile/header.h"
#include "report/tui/live_keys.h"
#include "report/tui/panes.h"

#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

static const char help[] =
	"Keys\n"
	"  Arrows, PgUp, PgDn, Space, Home, End   move; Left and Right scroll sideways\n"
	"  Enter, +   expand or collapse one level of a tree\n"
	"  e, E, C    expand this row; expand all rows; collapse all\n"
	"  r          reverse: trees and the flame graph show callers or callees\n"
	"  b, c       callers and callees of this function\n"
	"  a          annotate this function\n"
	"  f          flame graph\n"
	"  s          sort the table by Self or by Children\n"
	"  m          merge a program's threads in the table, or keep them apart\n"
	"  /          search by name\n"
	"  t, T       zoom to this row's thread, or out; choose among all threads\n"
	"  d, k       zoom to this function's library, or out; to the kernel\n"
	"  Esc        undo the search or a zoom; go back\n"
	"  Tab        next event\n"
	"  i          the recording, its stack quality and its problems\n"
	"  ?, h, F1   this help\n"
	"  q          go back; from the table, quit\n"
	"\n"
	"In an annotation\n"
	"  H, Tab     the hottest instruction; the next hottest\n"
	"  Enter      from one of the hottest lines to its instructions\n"
	"  s, n       hide or show the source; next match of the search\n";

static void open_help(struct browser *browser)
{
	AUTO_FREE char *text = xasprintf("%s%s", browser->live ? live_keys_help : "", help);

	browser_open(browser, text_pane_new(text));
}

static void open_header(struct browser *browser)
{
	CLEANUP(header_fini) struct header header = { 0 };
	CLEANUP(buffer_fini) struct buffer text = { 0 };

	header_add_recording(&header, browser->profile);
	header_add_event(&header, browser->profile,
			 &browser->profile->events.items[browser->event_index]);
	vector_for_each(line, &header.lines)
		buffer_printf(&text, "%s\n", line->text);
	browser_open(browser, text_pane_new(buffer_text(&text)));
}

static bool is_continuation_byte(char byte)
{
	return ((uint8_t)byte & 0xc0) == 0x80;
}

static void ask_for_search(struct browser *browser)
{
	char typed[SEARCH_LENGTH_LIMIT + 1] = "";
	size_t length = 0;
	int key;

	do {
		AUTO_FREE char *prompt = xasprintf("Search: %s_", typed);

		browser->message = prompt;
		key = live_keys_await(browser);
		browser->message = NULL;
		if (key == KEY_BACKSPACE)
			while (length && is_continuation_byte(typed[--length]))
				;
		else if (key >= ' ' && key <= UCHAR_MAX && length < SEARCH_LENGTH_LIMIT)
			typed[length++] = (char)key;
		typed[length] = 0;
	} while (key != KEY_RETURN && key != KEY_ESCAPE && key != KEY_HANGUP);
	if (key == KEY_RETURN) {
		memcpy(browser->search, typed, sizeof typed);
		browser_refill(browser);
	}
}

/* Undoes one thing, or returns false. */
static bool zoom_out(struct browser *browser)
{
	if (*browser->search) {
		*browser->search = 0;
	} else if (browser->zoomed_library || browser->zoomed_to_kernel) {
		browser->zoomed_library = NULL;
		browser->zoomed_to_kernel = false;
	} else if (browser->zoomed_thread) {
		browser->zoomed_thread = NULL;
	} else {
		return false;
	}
	browser_refill(browser);
	return true;
}

/* Libraries narrow the table's rows, so zooming to one goes back to the table. */
static void zoom_to_library(struct browser *browser, const char *library, bool kernel)
{
	browser->zoomed_library = library;
	browser->zoomed_to_kernel = kernel;
	while (browser->panes.count > 1)
		browser_close(browser);
	browser_refill(browser);
}

static void act_on_function(struct browser *browser, function_id id, int key)
{
	const struct function *function = profile_function(browser->profile, id);

	if (key == 'd' && browser->zoomed_library)
		zoom_to_library(browser, NULL, false);
	else if (!id || function->flags & FUNCTION_MARKER)
		browser->message = "Move to a function first.";
	else if (key == 'd')
		zoom_to_library(browser, function->library, false);
	else
		browser_open(browser,
			     key == 'a' ? annotation_pane_new(id) : butterfly_pane_new(id));
}

static void toggle_thread(struct browser *browser, const struct pane *pane)
{
	if (browser->zoomed_thread) {
		browser->zoomed_thread = NULL;
		browser_refill(browser);
	} else {
		threads_pane_open(browser,
				  pane->thread ? browser_command(browser, pane->thread) : NULL);
	}
}

static void press(struct browser *browser, const struct pane *pane, int key)
{
	const size_t events = browser->profile->events.count;

	switch (key) {
	case 'q':
		browser_close(browser);
		break;
	case KEY_ESCAPE:
	case KEY_LEFT:
		if (browser->panes.count > 1)
			browser_close(browser);
		else if (!zoom_out(browser) && key == KEY_ESCAPE)
			browser->message = "Press q to quit.";
		break;
	case 'a':
	case 'b':
	case 'c':
	case 'd':
		act_on_function(browser, pane->function, key);
		break;
	case 'k':
		zoom_to_library(browser, NULL, !browser->zoomed_to_kernel);
		break;
	case 't':
		toggle_thread(browser, pane);
		break;
	case 'T':
		threads_pane_open(browser, NULL);
		break;
	case 'f':
		browser_open(browser, flame_pane_new());
		break;
	case '/':
		ask_for_search(browser);
		break;
	case KEY_TAB:
	case KEY_BTAB:
		browser->event_index =
			(browser->event_index + (key == KEY_TAB ? 1 : events - 1)) % events;
		browser_refill(browser);
		break;
	case 'i':
		open_header(browser);
		break;
	case '?':
	case 'h':
	case KEY_F(1):
		open_help(browser);
		break;
	default:
		break;
	}
}

/* Reading and naming may print warnings, which wait until the screen is given back. */
struct held_messages {
	int file;
	int terminal;
};

static void hold_messages(struct held_messages *held)
{
	struct error ignored;

	held->file = isatty(STDERR_FILENO) ? file_open_temporary(&ignored) : -1;
	held->terminal = held->file < 0 ? -1 : fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
	if (held->terminal >= 0)
		dup2(held->file, STDERR_FILENO);
}

static void release_messages(struct held_messages *held)
{
	char text[4096];

	if (held->terminal >= 0) {
		const ssize_t size = pread(held->file, text, sizeof text, 0);
		const char *end = memrchr(text, '\n', (size_t)MAX(size, 0));

		dup2(held->terminal, STDERR_FILENO);
		file_write_all(STDERR_FILENO, text, end ? (size_t)(end + 1 - text) : 0);
	}
	file_closep(&held->file);
	file_closep(&held->terminal);
}

bool tui_run(FILE *out, const struct profile *profile, const struct overhead_options *options,
	     struct live *live, struct error *error)
{
	CLEANUP(release_messages) struct held_messages held = { -1, -1 };
	CLEANUP(browser_fini) struct browser browser;

	browser_init(&browser, profile, options);
	browser.live = live;
	browser.error = error;
	if (!isatty(fileno(out))) {
		error_set(error, "the browser needs a terminal for its output");
		return error_remedy(error, "use --stdio");
	}
	if (!terminal_init(&browser.terminal, out, options->output->color, error))
		return error_remedy(error, "use --stdio");
	if (live)
		hold_messages(&held);
	browser_open(&browser, table_pane_new(live));
	while (browser.panes.count && !browser.has_failed) {
		struct pane *pane = vector_last(&browser.panes);
		const int key = live_keys_await(&browser);

		browser.message = NULL;
		if (key == KEY_HANGUP)
			break;
		if (key != KEY_RESIZE && !live_keys_press(&browser, key) &&
		    !pane->type->press(pane, &browser, key))
			press(&browser, pane, key);
	}
	return !browser.has_failed;
}
