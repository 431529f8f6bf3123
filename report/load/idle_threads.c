#include "report/load/idle_threads.h"

#include "report/profile/waiter.h"

/* Shares of the recording's duration. */
#define IDLE_WAIT_SHARE 0.9
#define IDLE_RUNNING_SHARE 0.005
#define WORKER_LIFE_SHARE 0.1

/* A share of the idle thread's wait. */
#define COMPARED_LIFE_SHARE 0.98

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

/*
 * A thread that outlives the workers may be what makes a run longer, so in a comparison it is idle
 * only beside one that lasts as long.
 */
static bool is_beside_worker(const struct loader *loader, const struct activity *activity,
			     double worker_life, double duration)
{
	return worker_life > 0 && worker_life >= (loader->options->bases.count
							  ? activity->waiting * COMPARED_LIFE_SHARE
							  : duration * WORKER_LIFE_SHARE);
}

static void mark_run(const struct loader *loader, struct side *side, const uint32_t *threads,
		     size_t first, size_t end)
{
	const struct aggregator *aggregator = &side->aggregator;
	const struct aggregator_row *rows = aggregator->rows.items;
	const uint32_t count = key_set_count(&aggregator->owners);
	const double duration = (double)side->runs.items[rows[first].key.run].duration;
	AUTO_FREE struct activity *activities = xcalloc(count, sizeof *activities);
	CLEANUP(map_fini) struct map worker_lives = { 0 }; /* the longest of each group */

	for (size_t i = first; i < end; i++)
		add_row(&activities[threads[rows[i].key.owner]],
			catalog_counter(loader->profile->catalog, rows[i].key.counter),
			&rows[i].weight);
	for (size_t i = first; i < end; i++) {
		const struct activity *activity = &activities[threads[rows[i].key.owner]];
		const uint32_t group = group_of(aggregator, loader->profile, rows[i].key.owner);
		const uint64_t life =
			(uint64_t)MIN(activity->running + activity->waiting, (double)INT64_MAX);

		side->idle_rows[i] = activity->longest_wait > duration * IDLE_WAIT_SHARE &&
				     activity->running < duration * IDLE_RUNNING_SHARE;
		/* One that never waits would leave nothing to show. */
		if (!side->idle_rows[i] && activity->waiting > 0 &&
		    life > map_get(&worker_lives, group))
			map_set(&worker_lives, group, life);
	}
	for (size_t i = first; i < end; i++)
		side->idle_rows[i] &= is_beside_worker(
			loader, &activities[threads[rows[i].key.owner]],
			(double)map_get(&worker_lives,
					group_of(aggregator, loader->profile, rows[i].key.owner)),
			duration);
}

static void mark_side(const struct loader *loader, struct side *side)
{
	const struct aggregator_row *rows = side->aggregator.rows.items;
	const size_t count = side->aggregator.rows.count;
	AUTO_FREE uint32_t *threads = find_threads(&side->aggregator);

	side->idle_rows = xcalloc(count, sizeof *side->idle_rows);
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && rows[end].key.run == rows[first].key.run)
			end++;
		mark_run(loader, side, threads, first, end);
	}
}

/* 0 for a row that is no wait, or that nothing shows. */
static function_id waiter_of(struct loader *loader, const struct side *side, size_t index)
{
	const struct profile *profile = loader->profile;
	const struct aggregator_key *key = &side->aggregator.rows.items[index].key;

	if (!counter_traits(catalog_counter(profile->catalog, key->counter))->is_waiting ||
	    !side->plan.routes.items[key->counter].wanted || !side->threads.items[key->owner])
		return 0;
	return profile_path_function(
		profile, waiter_path(profile, path_builder_path(loader->paths, key->stack, false)));
}

/* Leaving out a part of a function's waits, or those of one side, would look like a change. */
static void keep_waiters_whole(struct loader *loader)
{
	enum {
		IDLE_NOW = 1 << 0,
		IDLE_BEFORE = 1 << 1,
		WORKING = 1 << 2,
	};
	CLEANUP(map_fini) struct map uses = { 0 };

	for (size_t number = 0; number < ARRAY_COUNT(loader->sides); number++) {
		const struct side *side = &loader->sides[number];

		for (size_t i = 0; i < side->aggregator.rows.count; i++) {
			const function_id waiter = waiter_of(loader, side, i);
			const unsigned idle = number ? IDLE_BEFORE : IDLE_NOW;

			map_set(&uses, waiter,
				map_get(&uses, waiter) |
					(waiter && side->idle_rows[i] ? idle : WORKING));
		}
	}
	for (size_t number = 0; number < ARRAY_COUNT(loader->sides); number++) {
		struct side *side = &loader->sides[number];

		for (size_t i = 0; i < side->aggregator.rows.count; i++)
			if (side->idle_rows[i])
				side->idle_rows[i] = map_get(&uses, waiter_of(loader, side, i)) ==
						     (IDLE_NOW | IDLE_BEFORE);
	}
}

void idle_threads_find(struct loader *loader)
{
	for (size_t i = 0; i < ARRAY_COUNT(loader->sides); i++)
		mark_side(loader, &loader->sides[i]);
	if (loader->options->bases.count)
		keep_waiters_whole(loader);
}

bool idle_threads_are_possible(const struct catalog *catalog)
{
	for (counter_id id = 0; id < catalog->counters.count; id++)
		if (counter_traits(catalog_counter(catalog, id))->is_waiting)
			return true;
	return false;
}
