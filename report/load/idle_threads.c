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

/* `at_stack` is the thread's waiting time so far at the row's stack. */
static void add_row(struct activity *activity, const struct counter *counter,
		    const struct weight *weight, uint64_t at_stack)
{
	const struct event_traits *traits = counter_traits(counter);

	if (traits->is_waiting) {
		activity->waiting += (double)weight->value;
		activity->longest_wait = MAX(activity->longest_wait, (double)at_stack);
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
	CLEANUP(map_fini) struct map by_stack = { 0 };	   /* -s time makes several rows of one */

	for (size_t i = first; i < end; i++) {
		const struct counter *counter =
			catalog_counter(loader->profile->catalog, rows[i].key.counter);
		const uint32_t thread = threads[rows[i].key.owner];

		add_row(&activities[thread], counter, &rows[i].weight,
			counter_traits(counter)->is_waiting
				? map_add(&by_stack, (uint64_t)thread << 32 | rows[i].key.stack,
					  rows[i].weight.value)
				: 0);
	}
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

/*
 * A stall may be the only thing that a quiet thread did. So among single waits, only one that lasts
 * throughout is idle, beside a thread that has no such wait.
 */
static void mark_single_waits(const struct loader *loader, struct side *side,
			      const uint32_t *threads, size_t first, size_t end)
{
	const struct aggregator *aggregator = &side->aggregator;
	const struct aggregator_row *rows = aggregator->rows.items;
	const double duration = (double)side->runs.items[rows[first].key.run].duration;
	AUTO_FREE bool *is_idle = xcalloc(key_set_count(&aggregator->owners), sizeof *is_idle);
	CLEANUP(map_fini) struct map working = { 0 }; /* by group */

	for (size_t i = first; i < end; i++) {
		const struct counter *counter =
			catalog_counter(loader->profile->catalog, rows[i].key.counter);

		side->idle_rows[i] =
			counter_traits(counter)->is_waiting &&
			(double)rows[i].weight.value >
				duration * IDLE_WAIT_SHARE * (double)rows[i].weight.samples;
		is_idle[threads[rows[i].key.owner]] |= side->idle_rows[i];
	}
	for (size_t i = first; i < end; i++)
		if (!is_idle[threads[rows[i].key.owner]])
			map_set(&working, group_of(aggregator, loader->profile, rows[i].key.owner),
				true);
	for (size_t i = first; i < end; i++)
		side->idle_rows[i] &= map_get(&working, group_of(aggregator, loader->profile,
								 rows[i].key.owner)) != 0;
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
		(loader->options->single_waits ? mark_single_waits : mark_run)(loader, side,
									       threads, first, end);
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
