#include "report/tui/live_keys.h"

#include "report/load/live.h"

const char live_keys_help[] = "While live\n"
			      "  p, F       freeze the view, or let it go on\n"
			      "  w, P       save what is shown as a recording, cg-live-N.data\n"
			      "  z          forget the samples so far\n"
			      "\n";

int live_keys_await(struct browser *browser)
{
	browser_draw(browser);
	if (!browser->live)
		return terminal_read_key();
	while (!browser->has_failed) {
		const int key = terminal_take_key();

		if (key != KEY_NONE)
			return key;

		const enum live_news news = live_wait(
			browser->live, fileno(browser->terminal.keyboard), browser->error);

		browser->has_failed = news == LIVE_FAILED;
		if (news == LIVE_FINISHED || news == LIVE_HUNG_UP)
			break;
		if (news == LIVE_DUE && !browser->is_frozen && browser_refresh(browser))
			browser_draw(browser);
	}
	return KEY_HANGUP;
}

static void save(struct browser *browser)
{
	struct error error;
	AUTO_FREE char *name = live_save(browser->live, &error);

	buffer_clear(&browser->notice);
	if (name)
		buffer_printf(&browser->notice, "Saved; view with: cgreport %s", name);
	else
		buffer_printf(&browser->notice, "Not saved: %s", error.cause);
	browser->message = buffer_text(&browser->notice);
}

bool live_keys_press(struct browser *browser, int key)
{
	if (!browser->live)
		return false;
	if (key == 'w' || key == 'P') {
		save(browser);
		return true;
	}
	if (key == 'z')
		live_clear(browser->live);
	else if (key != 'p' && key != 'F')
		return false;
	browser->is_frozen = key != 'z' && !browser->is_frozen;
	if (!browser->is_frozen)
		browser_refresh(browser);
	return true;
}
