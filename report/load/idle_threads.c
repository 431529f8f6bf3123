#include "report/load/idle_threads.h"

/* Shares of the recording's duration. */
#define IDLE_WAIT_SHARE 0.9
#define IDLE_RUNNING_SHARE 0.005
#define WORKER_LIFE_SHARE 0.1

/* A thread's times, in ns. */
struct activity {
	double running;
	double waiting;
	double longest_wait; /* at one stack */
};

/* A thread that was renamed has several owners. Gives the first of each owner's thread. */
static uint32_t *find_threads(const struct aggregator *aggregator)
{
	uint32_t *threads = xcalloc(key_set_count(&aggregator->owners), sizeof *threads);
	CLEANUP(map_fini) struct map firsts = { 0 };

	for (uint32_t id = 0; id < key_set_count(&aggregator->owners); id++) {
		const uint32_t tid = aggregator_owner(aggregator, id)->task.tid;

		if (!map_get(&firsts, tid))
			map_set(&firsts, tid, (uint64_t)id + 1);
		threads[id] = (uint32_t)map_get(&firsts, tid) - 1;
	}
	return threads;
}

static void add_row(struct activity *activity, const struct counter *counter,
		    const struct weight *weight)
{
	const struct event_traits *traits = counter_traits(counter);

	if (traits->is_waiting) {
		activity->waiting += (double)weight->value;
		activity->longest_wait = MAX(activity->longest_wait, (double)weight->value);
	} else if (traits->is_periodic && counter->flags & COUNTER_IN_NANOSECONDS) {
		activity->running += (double)weight->value;
	} else if (traits->is_periodic) {
		activity->running +=
			(double)weight->samples * NS_PER_SECOND / MAX(counter->frequency, 1);
	}
}

/* Across the whole system, a daemon is idle beside any other process. */
static uint32_t group_of(const struct aggregator *aggregator, const struct profile *profile,
			 uint32_t owner)
{
	return profile->facts.whole_system ? 0 : aggregator_owner(aggregator, owner)->task.pid;
}

bool *idle_threads_find(const struct aggregator *aggregator, const struct profile *profile)
{
	const uint32_t count = key_set_count(&aggregator->owners);
	const struct profile_facts *facts = &profile->facts;
	const double duration = (double)(facts->duration ?: facts->last_time - facts->first_time);
	AUTO_FREE uint32_t *threads = find_threads(aggregator);
	AUTO_FREE struct activity *activities = xcalloc(count, sizeof *activities);
	CLEANUP(map_fini) struct map working_groups = { 0 };
	bool *is_idle = xcalloc(count, sizeof *is_idle);

	vector_for_each(row, &aggregator->rows)
		add_row(&activities[threads[row->key.owner]],
			catalog_counter(profile->catalog, row->key.counter), &row->weight);
	for (uint32_t id = 0; id < count; id++) {
		const struct activity *activity = &activities[threads[id]];

		is_idle[id] = activity->longest_wait > duration * IDLE_WAIT_SHARE &&
			      activity->running < duration * IDLE_RUNNING_SHARE;
		/* One that never waits would leave nothing to show. */
		if (!is_idle[id] && activity->waiting > 0 &&
		    activity->running + activity->waiting >= duration * WORKER_LIFE_SHARE)
			map_set(&working_groups, group_of(aggregator, profile, id), true);
	}
	for (uint32_t id = 0; id < count; id++)
		is_idle[id] &= map_get(&working_groups, group_of(aggregator, profile, id)) != 0;
	return is_idle;
}

bool idle_threads_are_possible(const struct catalog *catalog)
{
	for (counter_id id = 0; id < catalog->counters.count; id++)
		if (counter_traits(catalog_counter(catalog, id))->is_waiting)
			return true;
	return false;
}
