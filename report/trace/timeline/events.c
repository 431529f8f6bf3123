/* Hands each event to the state machine that it concerns, and keeps track of gaps. */
#include "base/text.h"
#include "libsample/facts.h"
#include "report/trace/timeline/timeline.h"

enum {
	PAGE_ORDER_LIMIT = 32
};

static void open_gap(struct timeline *timeline, struct trace_cpu *cpu)
{
	struct number_range gap = { cpu->latest, UINT64_MAX };

	if (cpu->is_in_gap)
		return;
	cpu->is_in_gap = true;
	timeline->cpus_in_gap++;
	scheduler_forget_cpu(timeline, cpu);
	for (; timeline->gaps.count && vector_last(&timeline->gaps).last >= gap.first;
	     timeline->gaps.count--)
		gap.first = MIN(gap.first, vector_last(&timeline->gaps).first);
	vector_push(&timeline->gaps, gap);
}

static void close_gap(struct timeline *timeline, struct trace_cpu *cpu)
{
	cpu->is_in_gap = false;
	if (!--timeline->cpus_in_gap)
		vector_last(&timeline->gaps).last = timeline->now;
}

/* Every state ends, and none begins. */
static void forget_everything(struct timeline *timeline)
{
	vector_for_each(cpu, &timeline->cpus)
		if (*cpu && (*cpu)->has_events)
			open_gap(timeline, *cpu);
	requests_forget(timeline);
}

static void add_loss(struct timeline *timeline, const struct event *event)
{
	struct trace_cpu *cpu = timeline_cpu(timeline, event->cpu);

	if (event->loss.cause == LOSS_THROTTLED || event->loss.cause == LOSS_HARDWARE)
		return;
	timeline->lost += event->loss.count;
	timeline->losses++;
	timeline->has_uncounted_loss |= !event->loss.count;
	if (cpu) {
		open_gap(timeline, cpu);
		requests_forget(timeline);
	} else {
		forget_everything(timeline);
	}
}

static void replace_text(char **text, const char *value)
{
	free(*text);
	*text = xstrdup(value);
}

static void add_fact(struct timeline *timeline, const struct fact *fact)
{
	if (text_equal(fact->key, FACT_ARCH))
		replace_text(&timeline->arch, fact->text);
	else if (text_equal(fact->key, FACT_HOST))
		replace_text(&timeline->host, fact->text);
	else if (text_equal(fact->key, FACT_KERNEL))
		replace_text(&timeline->kernel, fact->text);
	else if (text_equal(fact->key, FACT_WORD_SIZE))
		timeline->word_size = fact->number;
	else if (text_equal(fact->key, FACT_PAGE_SIZE) && fact->number)
		timeline->page_size = fact->number;
	else if (text_equal(fact->key, FACT_NOTE) &&
		 text_starts_with(fact->text, TRACE_CONTINUED_NOTE))
		replace_text(&timeline->continued_note, fact->text);
	else if (text_equal(fact->key, FACT_NOTE) && text_equal(fact->text, TRACE_TICKS_NOTE))
		timeline->counts_ticks = true;
}

static void add_span(struct timeline *timeline, const struct event *event)
{
	const uint64_t key = trace_thread_key(event->task.tid, event->cpu);
	size_t position = (size_t)map_get(&timeline->call_track_index, key);

	if (!position) {
		vector_push(&timeline->call_tracks, (struct call_track){ .cpu = event->cpu });
		position = timeline->call_tracks.count;
		map_set(&timeline->call_track_index, key, position);
	}

	struct call_track *track = &timeline->call_tracks.items[position - 1];
	struct placed_call call = { .span = *event->trace->span, .cpu = event->cpu };

	track->thread = timeline_thread(timeline, (struct trace_task){ event->task.tid });
	call.span.start = MIN(call.span.start, TIME_LIMIT) + timeline->shift;
	call.span.end = MIN(call.span.end, TIME_LIMIT) + timeline->shift;
	vector_push(&track->calls, call);
}

static void change_pages(struct timeline *timeline, const struct timeline_event *input)
{
	const struct trace_event *event = input->event;
	struct trace_thread *thread = input->thread;

	if (!input->is_selected || event->pages.frame == UINT64_MAX ||
	    event->pages.order >= PAGE_ORDER_LIMIT)
		return;
	series_add(&thread->pages, timeline->now,
		   event->kind == TRACE_PAGE_ALLOC ? PAGES_ALLOCATED : PAGES_FREED,
		   UINT64_C(1) << event->pages.order);
	thread->peak_pages = MAX(thread->peak_pages, pages_held(series_last(&thread->pages)));
}

static void dispatch(struct timeline *timeline, const struct timeline_event *input)
{
	const struct trace_event *event = input->event;

	switch (event->kind) {
	case TRACE_SWITCH:
		scheduler_switch(timeline, input);
		break;
	case TRACE_WAKING:
	case TRACE_WAKEUP:
		scheduler_wake(timeline, input);
		break;
	case TRACE_FORK:
		scheduler_fork(timeline, input);
		break;
	case TRACE_EXIT:
		timeline_thread(timeline, event->subject);
		break;
	case TRACE_IRQ_ENTRY:
	case TRACE_SOFTIRQ_ENTRY:
	case TRACE_TIMER_ENTRY:
		cpu_enter_interrupt(timeline, input);
		break;
	case TRACE_IRQ_EXIT:
	case TRACE_SOFTIRQ_EXIT:
	case TRACE_TIMER_EXIT:
		cpu_leave_interrupt(timeline, input);
		break;
	case TRACE_FREQUENCY:
		cpu_set_frequency(timeline, timeline_cpu(timeline, event->frequency.cpu),
				  event->frequency.khz);
		break;
	case TRACE_SYSCALL_ENTRY:
		syscall_enter(timeline, input);
		break;
	case TRACE_SYSCALL_EXIT:
		syscall_exit(timeline, input);
		break;
	case TRACE_BLOCK_INSERT:
	case TRACE_BLOCK_ISSUE:
	case TRACE_BLOCK_REQUEUE:
	case TRACE_BLOCK_COMPLETE:
		requests_add(timeline, input);
		break;
	case TRACE_PAGE_ALLOC:
	case TRACE_PAGE_FREE:
		change_pages(timeline, input);
		break;
	default:
		break;
	}
}

/* Time goes back only where another file begins, which is then put after the last. */
static void advance_time(struct timeline *timeline, uint64_t time)
{
	time = MIN(timeline_round(time) + timeline->shift, TIME_LIMIT);
	if (UNLIKELY(!timeline->has_events)) {
		timeline->first = time;
		timeline->has_events = true;
	} else if (UNLIKELY(time < timeline->now)) {
		forget_everything(timeline);
		timeline->shift += timeline->now - time;
		return;
	}
	timeline->now = time;
}

static struct trace_thread *find_current(struct timeline *timeline, const struct trace_cpu *cpu,
					 const struct task *task)
{
	struct trace_thread *thread = cpu ? cpu->current : NULL;

	if (!thread || thread->tid != task->tid)
		thread = timeline_thread(timeline, (struct trace_task){ task->tid });
	if (task->pid)
		thread->pid = task->pid;
	if (!thread->has_own_name && task->comm)
		thread->comm = task->comm;
	return thread;
}

static void count_events(struct timeline *timeline, string_id name, uint64_t count)
{
	vector_extend_to(&timeline->event_counts, (size_t)name + 1);
	timeline->event_counts.items[name] += count;
}

static void count_event_of(struct timeline *timeline, const struct trace_thread *thread,
			   string_id name)
{
	const uint64_t key = (uint64_t)thread->index << 32 | name;

	if (timeline->options->filter->comms.count)
		map_add(&timeline->thread_event_counts, key, 1);
	else if (!timeline->filters_threads || timeline_selects_thread(timeline, thread))
		count_events(timeline, name, 1);
}

static void count_events_of_named_threads(struct timeline *timeline)
{
	const struct map_entry *entry;

	for (size_t position = 0; (entry = map_next(&timeline->thread_event_counts, &position));)
		if (timeline_selects_thread(timeline, timeline->threads.items[entry->key >> 32]))
			count_events(timeline, (string_id)entry->key, entry->value);
}

static void add_tally(struct timeline *timeline, const struct event *event)
{
	advance_time(timeline, event->time);
	count_events(timeline, event->trace->name, event->trace->tally);
}

static void add_trace_event(struct timeline *timeline, const struct event *event)
{
	struct timeline_event input = { .event = event->trace };

	advance_time(timeline, event->time);
	input.cpu = timeline_cpu(timeline, event->cpu);
	input.thread = find_current(timeline, input.cpu, &event->task);
	input.is_on_selected_cpu =
		input.cpu ? input.cpu->is_selected : timeline_selects_cpu(timeline, event->cpu);
	input.is_selected =
		input.is_on_selected_cpu &&
		(!timeline->window.count || timeline_selects_time(timeline, timeline->now));
	timeline->kind_counts[event->trace->kind]++;
	if (input.is_selected)
		count_event_of(timeline, input.thread, event->trace->name);
	if (input.cpu) {
		if (UNLIKELY(input.cpu->is_in_gap))
			close_gap(timeline, input.cpu);
		scheduler_see(timeline, &input);
	}
	dispatch(timeline, &input);
}

void timeline_add(struct timeline *timeline, const struct event *event)
{
	if (UNLIKELY(timeline->is_finished))
		return;
	if (timeline->keeps_lives)
		lives_add(timeline, event);
	if (event->kind == EVENT_TRACE && event->trace->kind < TRACE_SPAN)
		add_trace_event(timeline, event);
	else if (event->kind == EVENT_TRACE && event->trace->kind == TRACE_TALLY)
		add_tally(timeline, event);
	else if (event->kind == EVENT_TRACE && timeline->keeps_all)
		add_span(timeline, event);
	else if (event->kind == EVENT_LOSS)
		add_loss(timeline, event);
	else if (event->kind == EVENT_FACT)
		add_fact(timeline, &event->fact);
}

void timeline_finish(struct timeline *timeline)
{
	timeline->is_finished = true;
	lives_finish(&timeline->lives);
	scheduler_finish(timeline);
	requests_finish(timeline);
	vector_for_each(track, &timeline->call_tracks)
		call_track_lay_out(track);
	word_size_finish(timeline);
	count_events_of_named_threads(timeline);
}
