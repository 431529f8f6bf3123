/* A choice of threads to zoom to. */
#include "report/tui/list.h"
#include "report/tui/panes.h"

struct thread_choice {
	const struct thread *thread;
	uint64_t value;
	bool is_command; /* stands for all threads of that name */
	uint32_t tid;	 /* which outlasts a refresh */
};

struct threads_pane {
	struct pane pane;
	struct list list;
	const char *command;
	VECTOR(struct thread_choice) choices;
};

static void threads_fini(struct pane *pane)
{
	vector_fini(&((struct threads_pane *)pane)->choices);
}

static int compare_choices(const void *left, const void *right)
{
	const struct thread_choice *a = left, *b = right;

	if (a->value != b->value)
		return COMPARE(b->value, a->value);
	return COMPARE(a->thread->tid, b->thread->tid);
}

static void threads_fill(struct pane *pane, struct browser *browser)
{
	struct threads_pane *threads = (struct threads_pane *)pane;
	const struct profile *profile = browser->profile;
	AUTO_FREE uint64_t *values = xcalloc(profile->threads.count, sizeof *values);
	struct thread_choice all = { .is_command = true };

	threads->choices.count = 0;
	vector_for_each(entry, &profile->events.items[browser->event_index].entries)
		values[profile_thread(profile, entry->thread)->first] += entry->weight.value;
	for (thread_id id = 0; id < profile->threads.count; id++) {
		const struct thread *thread = profile_thread(profile, id);

		if (!values[id] ||
		    (threads->command && browser_command(browser, thread) != threads->command))
			continue;
		vector_push(&threads->choices,
			    (struct thread_choice){ thread, values[id], .tid = thread->tid });
		all.thread = thread;
		all.value += values[id];
	}
	if (threads->command && threads->choices.count > 1)
		vector_push(&threads->choices, all);
	vector_sort(&threads->choices, compare_choices);
	threads->list.count = threads->choices.count;
}

static void threads_update(struct pane *pane, struct browser *browser)
{
	struct threads_pane *threads = (struct threads_pane *)pane;
	const uint32_t tid =
		threads->choices.count ? threads->choices.items[threads->list.cursor].tid : 0;

	threads_fill(pane, browser);
	vector_for_each(choice, &threads->choices)
		if (choice->tid == tid)
			list_follow(&threads->list, (size_t)(choice - threads->choices.items));
}

static enum style describe_line(struct pane *pane, const struct browser *browser, size_t line,
				struct buffer *text)
{
	const struct thread_choice *choice = &((struct threads_pane *)pane)->choices.items[line];

	buffer_printf(text, "%8.2f%%  ", profile_percent(&browser->scope, choice->value));
	if (choice->is_command)
		buffer_printf(text, "%17s", "all threads of");
	else
		buffer_printf(text, "%8d %8d", (int)choice->thread->pid, (int)choice->thread->tid);
	buffer_printf(text, "  %s",
		      choice->is_command ? browser_command(browser, choice->thread)
					 : choice->thread->comm);
	return STYLE_PLAIN;
}

static void threads_draw(struct pane *pane, const struct browser *browser)
{
	list_draw(&((struct threads_pane *)pane)->list, pane, browser,
		  " Overhead       Pid      Tid  Command", describe_line);
}

static bool threads_press(struct pane *pane, struct browser *browser, int key)
{
	struct threads_pane *threads = (struct threads_pane *)pane;

	if (key != KEY_RETURN || !threads->choices.count)
		return key == 't' || key == 'T' || list_press(&threads->list, key);
	browser->zoomed_thread = threads->choices.items[threads->list.cursor].thread;
	browser->zoomed_to_command = threads->choices.items[threads->list.cursor].is_command;
	browser_close(browser);
	browser_refill(browser);
	return true;
}

void threads_pane_open(struct browser *browser, const char *command)
{
	static const struct pane_type type = {
		"Enter zoom to these samples  q back",
		threads_fill,
		threads_draw,
		threads_press,
		threads_fini,
		threads_update,
	};
	struct threads_pane *threads =
		xmemdup(&(struct threads_pane){ { &type }, .command = command }, sizeof *threads);

	browser_open(browser, &threads->pane);
	if (threads->choices.count == 1)
		threads_press(&threads->pane, browser, KEY_RETURN);
}
