#include "report/tui/browser.h"

#include "report/load/live.h"
#include "report/profile/facts.h"
#include "report/profile/measure.h"

void browser_init(struct browser *browser, const struct profile *profile,
		  const struct overhead_options *options)
{
	*browser = (struct browser){ .profile = profile,
				     .options = *options,
				     .by_self = options->rows->children != CHOICE_YES };
	browser_refill(browser);
}

void browser_fini(struct browser *browser)
{
	while (browser->panes.count)
		browser_close(browser);
	vector_fini(&browser->panes);
	vector_fini(&browser->scope.entries);
	buffer_fini(&browser->notice);
	terminal_fini(&browser->terminal);
}

void browser_open(struct browser *browser, struct pane *pane)
{
	vector_push(&browser->panes, pane);
	if (pane->type->fill)
		pane->type->fill(pane, browser);
}

void browser_close(struct browser *browser)
{
	struct pane *pane = browser->panes.items[--browser->panes.count];

	pane->type->fini(pane);
	free(pane);
}

static bool is_in_zoom(const struct browser *browser, const struct thread *thread)
{
	const struct thread *zoomed = browser->zoomed_thread;

	return !zoomed || thread->first == zoomed->first ||
	       (browser->zoomed_to_command &&
		browser_command(browser, thread) == browser_command(browser, zoomed));
}

static void make_scope(struct browser *browser)
{
	const struct profile_event *event = &browser->profile->events.items[browser->event_index];
	struct profile_event *scope = &browser->scope;

	vector_fini(&scope->entries);
	browser->stacks = (struct stack_counts){ 0 };
	*scope = (struct profile_event){ .name = event->name,
					 .counter = event->counter,
					 .unit = event->unit,
					 .nominal_period = event->nominal_period,
					 .is_uneven = event->is_uneven,
					 .full_value = event->full_value };
	vector_for_each(entry, &event->entries) {
		if (!is_in_zoom(browser, profile_thread(browser->profile, entry->thread)))
			continue;
		vector_push(&scope->entries, *entry);
		weight_add(&scope->total, &entry->weight);
		stack_counts_add(&browser->stacks, entry);
	}
}

void browser_refill(struct browser *browser)
{
	make_scope(browser);
	vector_for_each(pane, &browser->panes)
		if ((*pane)->type->fill)
			(*pane)->type->fill(*pane, browser);
}

static const struct thread *find_zoomed_thread(const struct browser *browser)
{
	const struct thread *old = &browser->faded_thread;

	vector_for_each(thread, &browser->profile->threads)
		if (thread->tid == old->tid && thread->pid == old->pid && thread->comm == old->comm)
			return thread;
	return old;
}

bool browser_refresh(struct browser *browser)
{
	const event_list *events = &browser->profile->events;

	if (browser->zoomed_thread)
		browser->faded_thread = *browser->zoomed_thread;
	browser->faded_thread.first = UINT32_MAX;
	browser->has_failed = !live_refresh(browser->live, browser->error);
	if (browser->has_failed)
		return false;
	if (browser->zoomed_thread)
		browser->zoomed_thread = find_zoomed_thread(browser);
	browser->event_index = 0;
	vector_for_each(event, events)
		if (event->name == browser->scope.name)
			browser->event_index = (size_t)(event - events->items);
	make_scope(browser);
	vector_for_each(pane, &browser->panes)
		if ((*pane)->type->update)
			(*pane)->type->update(*pane, browser);
	return true;
}

bool browser_finds(const struct browser *browser, const char *text)
{
	return strcasestr(text, browser->search);
}

static void append_quality(struct buffer *title, const struct browser *browser)
{
	const uint64_t cut = browser->stacks.cut.value;
	const double not_sampled = percent_of(
		profile_value_with(&browser->scope, ENTRY_NOT_SAMPLED), browser->scope.total.value);
	const bool lacks_time = not_sampled >= NOT_SAMPLED_NOTABLE_PERCENT;
	const bool lost = facts_have_loss(&browser->profile->facts);

	if (cut)
		buffer_printf(title, ", %.1f%% cut",
			      MAX(0.1, percent_of(cut, stack_counts_judged(&browser->stacks))));
	if (lacks_time)
		buffer_printf(title, ", %.1f%% not sampled", not_sampled);
	if (lost)
		buffer_append_text(title, ", some lost");
	if (cut || lacks_time || lost)
		buffer_append_text(title, " (see i)");
}

static void append_live_state(struct buffer *title, const struct browser *browser)
{
	if (browser->is_frozen)
		buffer_append_text(title, "Frozen, ");
	else
		buffer_append_text(title, live_has_ended(browser->live) ? "Ended, " : "Live, ");
	live_describe(browser->live, title);
	buffer_append_text(title, ": ");
}

static void append_title(struct buffer *title, const struct browser *browser)
{
	const struct profile_event *scope = &browser->scope;
	const struct thread *thread = browser->zoomed_thread;

	if (browser->live)
		append_live_state(title, browser);
	if (browser->live && !scope->counter.name)
		buffer_append_text(title, "no samples yet");
	else
		buffer_printf(title, "%s of '%s'", measure_format(scope, &scope->total).text,
			      scope->name);
	if (browser->profile->events.count > 1)
		buffer_printf(title, " (%zu/%zu, Tab)", browser->event_index + 1,
			      browser->profile->events.count);
	append_quality(title, browser);
	if (thread)
		buffer_printf(title, ", Thread: %s",
			      browser->zoomed_to_command ? browser_command(browser, thread)
							 : thread->comm);
	if (thread && !browser->zoomed_to_command)
		buffer_printf(title, "(%u)", thread->tid);
	if (browser->zoomed_library || browser->zoomed_to_kernel)
		buffer_printf(title, ", DSO: %s", browser->zoomed_library ?: "kernel");
	if (*browser->search)
		buffer_printf(title, ", Search: %s", browser->search);
}

void browser_draw(const struct browser *browser)
{
	struct pane *pane = vector_last(&browser->panes);
	CLEANUP(buffer_fini) struct buffer title = { 0 };

	erase();
	pane->type->draw(pane, browser);
	append_title(&title, browser);
	terminal_put(&browser->terminal, STYLE_BAR, 0, 0, COLS, buffer_text(&title), 0);
	terminal_put(&browser->terminal, STYLE_BAR, LINES - 1, 0, COLS,
		     browser->message ?: pane->type->hint, 0);
}
