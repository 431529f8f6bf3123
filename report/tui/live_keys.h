/* What the browser does for a growing recording: it waits for samples as for keys. */
#pragma once

#include "report/tui/browser.h"

extern const char live_keys_help[];

/* Draws, and waits for a key. A live view is refreshed meanwhile, and ends with KEY_HANGUP. */
int live_keys_await(struct browser *browser);

/* False for any other key. */
bool live_keys_press(struct browser *browser, int key);
