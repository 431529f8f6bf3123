#include "record/perf/modes.h"

#include "base/clock.h"
#include "record/perf/kernel.h"

#include <unistd.h>

#define HOLD_NS (3 * NS_PER_SECOND)
#define FAST_NS (500 * NS_PER_MS)
#define WINDOW_NS (250 * NS_PER_MS)

enum {
	/* A task loses half a period on average, so with fewer than these, over 5% is lost. */
	PERIODS_PER_EXIT = 10,
	LEAST_EXITS = 4,
	PARENT_LIMIT = 256,
	/* Now and then any dump is short. Threads are held once that is over 1 sample in 100. */
	SHORT_DUMP_WEIGHT = 100,
	SHORT_DUMP_THRESHOLD = 4 * SHORT_DUMP_WEIGHT,
};

static void release_parents(struct modes *modes)
{
	const struct map_entry *entry;

	for (size_t position = 0; (entry = map_next(&modes->parents, &position));)
		close((int)(entry->value - 1));
	map_fini(&modes->parents);
	modes->parents = (struct map){ 0 };
}

void modes_fini(struct modes *modes)
{
	release_parents(modes);
}

void modes_note_sample(struct modes *modes, uint64_t period_ns)
{
	modes->window_ns += period_ns;
	modes->short_dump_score -= modes->short_dump_score > 0;
}

/*
 * Between tasks whose events are all alike, the kernel switches by swapping the events, so a
 * parent's part-used period would end with its child. One that is not inherited prevents that.
 */
void modes_note_fork(struct modes *modes, uint32_t parent)
{
	if (!modes->fast_until || modes->parents.count >= PARENT_LIMIT ||
	    map_get(&modes->parents, parent))
		return;

	const struct perf_event_attr attr = perf_silent_attr();

	map_set(&modes->parents, parent, (uint64_t)(perf_open(&attr, (pid_t)parent, -1, 0) + 1));
}

void modes_note_exit(struct modes *modes, uint32_t tid)
{
	const uint64_t descriptor = map_get(&modes->parents, tid);

	modes->window_exits++;
	if (!descriptor)
		return;
	close((int)(descriptor - 1));
	map_set(&modes->parents, tid, 0);
}

void modes_note_deep_stack(struct modes *modes, const struct deep_stack *stack)
{
	if (stack->has_short_dump) {
		modes->short_dump_score =
			MIN(modes->short_dump_score + SHORT_DUMP_WEIGHT, 2 * SHORT_DUMP_THRESHOLD);
		if (modes->short_dump_score < SHORT_DUMP_THRESHOLD)
			return;
	}
	modes->hold_until = clock_now_ns() + HOLD_NS;
}

struct mode_wishes modes_decide(struct modes *modes, uint64_t now)
{
	const bool tasks_are_short = modes->window_exits >= LEAST_EXITS &&
				     modes->window_ns < (uint64_t)modes->window_exits *
								PERIODS_PER_EXIT * modes->period_ns;

	if (tasks_are_short)
		modes->fast_until = now + FAST_NS;
	if (tasks_are_short || now - modes->window_start > MAX(WINDOW_NS, 100 * modes->period_ns)) {
		modes->window_start = now;
		modes->window_ns = modes->window_exits = 0;
	}
	if (modes->fast_until && now >= modes->fast_until) {
		modes->fast_until = 0;
		release_parents(modes);
	}
	return (struct mode_wishes){ .holding = now < modes->hold_until,
				     .fast = modes->fast_until };
}
