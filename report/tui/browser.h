/*
 * The browser is a stack of panes over one scope: an event, perhaps zoomed to some threads. The top
 * pane has the screen between the title and the bottom line, and the first say on each key.
 */
#pragma once

#include "base/buffer.h"
#include "report/profile/quality.h"
#include "report/tui/terminal.h"
#include "report/views/overhead.h"

enum {
	PANE_TOP = 1, /* the first row of the screen that is a pane's */
	SEARCH_LENGTH_LIMIT = 200,
	LEAST_NAME_WIDTH = 24, /* other columns and indents give way to this much of a name */
};

struct browser;
struct live;
struct pane;

struct pane_type {
	const char *hint; /* its keys, for the bottom line */
	/* Makes what it shows from the browser's scope, zoom and search, anew. May be NULL. */
	void (*fill)(struct pane *pane, struct browser *browser);
	void (*draw)(struct pane *pane, const struct browser *browser);
	/* False leaves the key to the browser. */
	bool (*press)(struct pane *pane, struct browser *browser, int key);
	void (*fini)(struct pane *pane);
	/* As `fill` after a refresh, keeping its place. Only the ids of functions still hold. */
	void (*update)(struct pane *pane, struct browser *browser);
};

/* The first member of each kind of pane, which is made with malloc. */
struct pane {
	const struct pane_type *type;
	/* What is under the cursor, as of the last draw; or 0. */
	function_id function;
	const struct thread *thread;
};

struct browser {
	const struct profile *profile;
	struct overhead_options options; /* as keys have changed them */
	bool by_self;			 /* the order of the table */
	struct terminal terminal;
	VECTOR(struct pane *) panes;

	size_t event_index;
	const struct thread *zoomed_thread; /* or NULL */
	bool zoomed_to_command;		    /* to all threads with that one's name */
	const char *zoomed_library;	    /* or NULL */
	bool zoomed_to_kernel;
	char search[SEARCH_LENGTH_LIMIT + 1];
	struct profile_event scope; /* the event, with only the zoomed threads' entries */
	struct stack_counts stacks; /* in the scope */

	const char *message; /* on the bottom line until the next key */

	struct live *live; /* or NULL, and the rest is unused */
	bool is_frozen;
	struct thread faded_thread; /* the zoomed one, while it has no samples */
	struct buffer notice;	    /* holds a message */
	struct error *error;
	bool has_failed;
};

void browser_init(struct browser *browser, const struct profile *profile,
		  const struct overhead_options *options);
void browser_fini(struct browser *browser);

void browser_open(struct browser *browser, struct pane *pane);
void browser_close(struct browser *browser);

/* Call after changing the event, the zoom or the search. */
void browser_refill(struct browser *browser);

/* Refreshes a live profile, and all that shows it. */
bool browser_refresh(struct browser *browser);

void browser_draw(const struct browser *browser);

/* Whether text holds what is searched for, in either case. */
bool browser_finds(const struct browser *browser, const char *text);

/* What the table calls a thread. */
static inline const char *browser_command(const struct browser *browser,
					  const struct thread *thread)
{
	return browser->options.keeps_threads_apart ? thread->comm : thread->program;
}

static inline int pane_height(void)
{
	return MAX(LINES - PANE_TOP - 1, 0);
}
