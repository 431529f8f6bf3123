#include "record/perf/modes.h"

#include "base/clock.h"
#include "record/perf/kernel.h"

#include <unistd.h>

#define HOLD_NS (2 * NS_PER_SECOND)
#define FAST_NS (500 * NS_PER_MS)
#define WINDOW_NS (250 * NS_PER_MS)

enum {
	/* A task loses half a period on average, so with fewer than these, over 5% is lost. */
	PERIODS_PER_EXIT = 10,
	LEAST_EXITS = 4,
	WINDOW_PERIODS = 100,
	PARENT_LIMIT = 256,
	/*
	 * Holding costs every sample, so it must mend enough of them. Each sample takes 1 from a
	 * score, and these add to it: threads are held once 1 stack in 200 is deeper than its dump.
	 */
	DEEP_WEIGHT = 200,
	SHORT_DUMP_WEIGHT =
		100, /* now and then any dump is short, and few of those can be mended */
	NEARLY_DEEP_WEIGHT = 50,
	HOLD_THRESHOLD = 3 * DEEP_WEIGHT,
	/*
	 * Likewise while 1 sample in 100 is of an interpreter. Only samples lower this score, so an
	 * interpreter that sleeps is still held when it wakes.
	 */
	RUNTIME_WEIGHT = 100,
	RUNTIME_SCORE_LIMIT = 1000,
	/* Holding at a faster rate would slow an interpreter by half, so this lead forbids that. */
	RUNTIME_LEAD = 4,
	RUNTIME_LEAD_LIMIT = 100,
};

static void release_parents(struct modes *modes)
{
	const struct map_entry *entry;

	for (size_t position = 0; (entry = map_next(&modes->parents, &position));)
		close((int)(entry->value - 1));
	map_fini(&modes->parents);
	modes->parents = (struct map){ 0 };
}

void modes_stop_holding(struct modes *modes)
{
	holders_free(modes->holders);
	modes->holders = NULL;
}

void modes_fini(struct modes *modes)
{
	modes_stop_holding(modes);
	release_parents(modes);
}

/*
 * Between tasks whose events are all alike, the kernel switches by swapping the events, so a
 * parent's part-used period would end with its child. One that is not inherited prevents that.
 */
static void note_fork(struct modes *modes, uint32_t parent)
{
	if (!modes->fast_until || modes->parents.count >= PARENT_LIMIT ||
	    map_get(&modes->parents, parent))
		return;

	const struct perf_event_attr attr = perf_silent_attr();
	const int fd = perf_open(&attr, (pid_t)parent, -1, 0);

	if (fd >= 0)
		map_set(&modes->parents, parent, (uint64_t)fd + 1);
}

static void note_exit(struct modes *modes, uint32_t tid)
{
	const uint64_t descriptor = map_get(&modes->parents, tid);

	modes->window_exits++;
	if (!descriptor)
		return;
	close((int)(descriptor - 1));
	map_set(&modes->parents, tid, 0);
}

void modes_follow(struct modes *modes, const struct event *event)
{
	const struct event_set *events = modes->events;

	if (event->kind == EVENT_SAMPLE) {
		modes->hold_score -= modes->hold_score > 0;
		modes->runtime_score -= modes->runtime_score > 0;
		modes->runtime_lead -= modes->runtime_lead > 0;
		if (event->sample.counter == events->fast_counter)
			modes->window_ns += events->period_ns / event_set_speed(events);
	} else if (event->kind == EVENT_FORK) {
		note_fork(modes, event->parent.tid);
	} else if (event->kind == EVENT_EXIT) {
		note_exit(modes, event->task.tid);
	}
}

bool modes_note_deep_stack(struct modes *modes, const struct deep_stack *stack)
{
	if (!modes->events->can_hold)
		return true;
	if (!stack->has_short_dump)
		deep_stacks_note(&modes->deep_stacks, stack);
	modes->hold_score += stack->has_short_dump   ? SHORT_DUMP_WEIGHT
			     : stack->is_beyond_dump ? DEEP_WEIGHT
						     : NEARLY_DEEP_WEIGHT;
	modes->hold_score = MIN(modes->hold_score, 2 * HOLD_THRESHOLD);
	if (modes->hold_score < HOLD_THRESHOLD)
		return true;
	if (!modes->hold_until && !holders_are_possible())
		return modes->events->can_hold = false;
	modes->hold_until = clock_now_ns() + HOLD_NS;
	return true;
}

bool modes_note_runtime(struct modes *modes, struct runtime_processes *processes, bool is_new)
{
	if (!modes->runtimes) {
		if (!modes->events->can_hold || !holders_are_possible())
			return false;
		/* Any holders start again, and then know of the processes. */
		modes_stop_holding(modes);
		modes->runtimes = processes;
	}
	modes->runtime_score =
		is_new ? RUNTIME_SCORE_LIMIT
		       : MIN(modes->runtime_score + RUNTIME_WEIGHT, RUNTIME_SCORE_LIMIT);
	if (!is_new)
		modes->runtime_lead = MIN(modes->runtime_lead + 2, RUNTIME_LEAD_LIMIT);
	return true;
}

static bool wants_speed(struct modes *modes, uint64_t now)
{
	const uint64_t period = modes->events->period_ns;
	const bool tasks_are_short =
		modes->window_exits >= LEAST_EXITS &&
		modes->window_ns < (uint64_t)modes->window_exits * PERIODS_PER_EXIT * period;

	if (tasks_are_short)
		modes->fast_until = now + FAST_NS;
	if (tasks_are_short ||
	    now - modes->window_start > MAX(WINDOW_NS, WINDOW_PERIODS * period)) {
		modes->window_start = now;
		modes->window_ns = modes->window_exits = 0;
	}
	if (modes->fast_until && now >= modes->fast_until) {
		modes->fast_until = 0;
		release_parents(modes);
	}
	return modes->fast_until && modes->runtime_lead < RUNTIME_LEAD;
}

void modes_update(struct modes *modes, uint64_t now)
{
	if (modes->runtime_score)
		modes->hold_until = now + HOLD_NS;

	struct event_set *events = modes->events;
	const bool holds = now < modes->hold_until;
	const enum mode mode = wants_speed(modes, now) ? MODE_FAST
			       : holds		       ? MODE_HOLDING
						       : MODE_USUAL;
	const bool changes = mode != events->mode;

	if (holds && !modes->holders)
		modes->holders = holders_new(events->rings, events->decoder, &modes->deep_stacks,
					     modes->runtimes);
	else if (!holds && modes->holders)
		modes_stop_holding(modes);
	events->mode = mode;
	/* Twice, since a task that is born during the change can inherit the old state. */
	if (changes || modes->is_new)
		event_set_apply(events, SAMPLING_ON);
	modes->is_new = changes;
}
