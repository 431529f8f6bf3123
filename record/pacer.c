#include "record/pacer.h"

#include "base/clock.h"
#include "base/parallel.h"
#include "record/crew.h"
#include "record/outpost.h"
#include "record/priority.h"

#include <sched.h>

/* Stacks and code are read from the live process, so samples must not wait long. */
#define BUSY_SLEEP_NS (50 * NS_PER_MS)
#define IDLE_SLEEP_NS (100 * NS_PER_MS)
#define CALM_TURN_NS (5 * NS_PER_MS)

enum {
	CROWD_PER_CPU = 4,
	EVENTS_BETWEEN_CLOCKS = 16,
};

struct pacer {
	struct pipeline *pipeline;
	struct sampler *sampler;
	struct crew *crew;
	struct outpost *outpost; /* or NULL */
	struct error *error;
	uint64_t began;

	/* Under the crew's lock. */
	bool failed;
	uint64_t crowd_size;
	bool crowded;
	bool has_left_crowd; /* or has tried to */

	/* The main thread's own. */
	bool behind;
	uint64_t seen_time;
};

static bool rescue_samples(void *context)
{
	struct sampler *sampler = ((struct pacer *)context)->sampler;

	return !sampler_is_reserved(sampler) && sampler->rescue(sampler);
}

static uint64_t outpost_interval(const struct sampler *sampler)
{
	return MIN(MAX(NS_PER_MS, sampler->hold_ns / 4), BUSY_SLEEP_NS);
}

static bool rescue_from_outpost(void *context)
{
	struct sampler *sampler = context;

	sampler_reserve(sampler, 2 * outpost_interval(sampler));
	return sampler->rescue(sampler);
}

/* Returns whether more is waiting. */
static bool pump_for(struct pacer *pacer, uint64_t nanoseconds)
{
	const uint64_t end = clock_now_ns() + nanoseconds;
	enum pull pull = PULL_EVENT;

	while (!pacer->failed && pull == PULL_EVENT && clock_now_ns() < end) {
		pull = pipeline_pump(pacer->pipeline, EVENTS_BETWEEN_CLOCKS, pacer->error);
		pacer->failed = pull == PULL_FAILED;
		pacer->crowded = pacer->pipeline->tally.tasks >= pacer->crowd_size;
		if (pacer->crowded && !pacer->has_left_crowd)
			break;
	}
	return pull == PULL_EVENT;
}

static bool take_turn(void *context)
{
	return pump_for(context, CREW_TURN_NS);
}

struct pacer *pacer_new(struct pipeline *pipeline, struct error *error)
{
	struct pacer *pacer = xmalloc(sizeof *pacer);
	struct sampler *sampler = pipeline->sampler;

	*pacer = (struct pacer){ pipeline, sampler, .error = error, .began = clock_now_ns(),
				 .crowd_size = sampler->rescue
						       ? CROWD_PER_CPU * (parallel_width() + 1)
						       : UINT64_MAX };
	pacer->crew = crew_new(
		(struct crew_work){ sampler->rescue ? rescue_samples : NULL, take_turn, pacer });
	return pacer;
}

void pacer_free(struct pacer *pacer)
{
	if (!pacer)
		return;
	outpost_free(pacer->outpost);
	crew_free(pacer->crew);
	free(pacer);
}

/* After how long the main thread counts as late, or 0 if that does no harm. */
static uint64_t patience(const struct pacer *pacer)
{
	const uint64_t hold = pacer->sampler->hold_ns;

	return hold ? MAX(NS_PER_MS, pacer->crowded ? hold * 3 / 8 : hold * 7 / 8) : 0;
}

static void leave_crowd(struct pacer *pacer)
{
	const struct record_options *options = pacer->pipeline->options;
	const enum escape escape = priority_leave_crowd(options->target.kind == TARGET_COMMAND);

	pacer->has_left_crowd = true;
	/* Under --trace a crew would be traced too, and make its own work. */
	if (escape == ESCAPE_BY_REAL_TIME || options->trace_groups.count) {
		pacer->crowd_size = UINT64_MAX;
		pacer->crowded = false;
	} else if (escape == ESCAPE_LEFT_TO_CHILD) {
		pacer->outpost = outpost_new(rescue_from_outpost, pacer->sampler,
					     outpost_interval(pacer->sampler));
	}
}

bool pacer_work(struct pacer *pacer)
{
	crew_lock(pacer->crew);
	if (!pacer->behind)
		crew_expect_within(pacer->crew, patience(pacer));
	else if (pacer->sampler->rescue)
		rescue_samples(pacer);
	pacer->behind = pump_for(pacer, pacer->crowded ? CREW_TURN_NS : CALM_TURN_NS);
	if (pacer->crowded && !pacer->has_left_crowd)
		leave_crowd(pacer);
	crew_set_crowded(pacer->crew, pacer->crowded);
	return !pacer->failed;
}

static uint64_t longest_sleep(const struct pacer *pacer, uint64_t now, bool busy)
{
	/* A program's first samples show which stack pages must be touched for whole dumps. */
	uint64_t sleep = MIN(IDLE_SLEEP_NS, MAX(NS_PER_MS, now - pacer->began));

	if (busy)
		sleep = MIN(sleep, BUSY_SLEEP_NS);
	if (busy && patience(pacer))
		sleep = MIN(sleep, patience(pacer) * (pacer->crowded ? 12 : 15) / 16);
	sleep = MIN(sleep, pacer->pipeline->due - MIN(pacer->pipeline->due, now));
	return pacer->behind ? 0 : sleep;
}

bool pacer_rest(struct pacer *pacer, uint64_t due, int wake_fd)
{
	const uint64_t now = clock_now_ns();
	const bool busy = pacer->behind || pacer->pipeline->time != pacer->seen_time;
	const bool yields = pacer->behind && pacer->crowded;
	const uint64_t sleep = MIN(due - MIN(due, now), longest_sleep(pacer, now, busy));

	pacer->seen_time = pacer->pipeline->time;
	if (!busy)
		crew_expect_within(pacer->crew, 0);
	crew_unlock(pacer->crew);
	/* If the time slice is to end, let it end here, where nothing is held. */
	if (yields)
		sched_yield();
	return pacer->sampler->wait(pacer->sampler, wake_fd, sleep);
}
