#include "report/load/latency.h"

#include "libsample/trace.h"
#include "report/profile/running_time.h"

enum {
	SLOTS_PER_PERIOD = 8,
	/* No sample is longer than this many slots, or reaches further from its own time. */
	REACH = 2 * SLOTS_PER_PERIOD,
	SLOT_COUNT = 16 * REACH,
	HELD_LIMIT = 64 * 1024, /* in case time stands still */
};

/* The CPU time that fell in a short stretch. */
struct slot {
	uint64_t number;
	uint64_t load;
};

struct held_sample {
	struct event event;
	uint64_t start;
	uint64_t length;
};

/* Of the samples so far. */
struct sums {
	double running;
	double elapsed;
};

struct stage {
	struct source source;
	struct source *inner;
	const struct catalog *catalog;
	struct running_time running;
	uint64_t slot_length; /* 0 before the first sample of time */
	struct slot slots[SLOT_COUNT];
	VECTOR(uint64_t) busy_until; /* by CPU */
	VECTOR(struct held_sample) held;
	size_t given;
	struct map process_numbers; /* pid -> its index in `sums`, of which 0 is for all */
	VECTOR(struct sums) sums;
	uint64_t now;
	enum pull
		pause; /* PULL_WAIT or PULL_END, to give after all that is held; else PULL_EVENT */
	bool has_samples;
	double share;
};

static struct slot *slot_at(struct stage *stage, uint64_t time)
{
	const uint64_t number = time / stage->slot_length;
	struct slot *slot = &stage->slots[number % SLOT_COUNT];

	if (slot->number != number)
		*slot = (struct slot){ .number = number };
	return slot;
}

/* How much of what is `left` from `time` on lies in one slot. */
static uint64_t step_at(const struct stage *stage, uint64_t time, uint64_t left)
{
	return MIN(left, stage->slot_length - time % stage->slot_length);
}

/* Threads that take turns on a CPU never run together, so its samples are laid end to end. */
static void place(struct stage *stage, struct held_sample *held)
{
	const uint32_t cpu = held->event.cpu;

	if (cpu < TRACE_CPU_LIMIT) {
		vector_extend_to(&stage->busy_until, cpu + 1);
		held->start = MIN(MAX(held->start, stage->busy_until.items[cpu]), held->event.time);
		stage->busy_until.items[cpu] = held->start + held->length;
	}
	for (uint64_t done = 0, step; done < held->length; done += step) {
		step = step_at(stage, held->start + done, held->length - done);
		slot_at(stage, held->start + done)->load += step;
	}
}

static uint64_t usual_length(const struct counter *counter, uint64_t length)
{
	return counter->frequency ? NS_PER_SECOND / counter->frequency
				  : MAX(counter->period, length);
}

static void hold(struct stage *stage, const struct event *event)
{
	const uint64_t length = running_time_of(&stage->running, stage->catalog, event);
	struct held_sample held = { .event = *event };

	held.event.sample.user = NULL;
	held.event.sample.payload_size = 0;
	if (!stage->slot_length && length && event->time)
		stage->slot_length =
			1 + MIN(usual_length(catalog_counter(stage->catalog, event->sample.counter),
					     length),
				60 * NS_PER_SECOND) /
				    SLOTS_PER_PERIOD;
	/* A sample of another event is weighed by the instant just before it. */
	held.length = MIN(length ?: stage->slot_length, REACH * stage->slot_length);
	held.start = event->time - MIN(event->time, held.length);
	if (length)
		place(stage, &held);
	vector_push(&stage->held, held);
}

static struct sums *sums_of(struct stage *stage, uint32_t pid)
{
	if (!map_get(&stage->process_numbers, pid)) {
		map_set(&stage->process_numbers, pid, stage->sums.count);
		vector_push(&stage->sums, (struct sums){ 0 });
	}
	return &stage->sums.items[map_get(&stage->process_numbers, pid)];
}

static void give_oldest(struct stage *stage, struct event *event)
{
	const struct held_sample held = stage->held.items[stage->given++];
	struct sums *own = sums_of(stage, held.event.task.pid), *all = stage->sums.items;
	double elapsed = 0;

	for (uint64_t done = 0, step; done < held.length; done += step) {
		step = step_at(stage, held.start + done, held.length - done);
		elapsed += (double)step * (double)stage->slot_length /
			   (double)MAX(slot_at(stage, held.start + done)->load, stage->slot_length);
	}
	*own = (struct sums){ own->running + (double)held.length, own->elapsed + elapsed };
	*all = (struct sums){ all->running + (double)held.length, all->elapsed + elapsed };
	stage->share = held.length ? elapsed / (double)held.length : 1;
	*event = held.event;
	if (stage->given > stage->held.count / 2) {
		stage->held.count -= stage->given;
		memmove(stage->held.items, stage->held.items + stage->given,
			stage->held.count * sizeof held);
		stage->given = 0;
	}
}

static bool is_oldest_due(const struct stage *stage)
{
	const size_t count = stage->held.count - stage->given;

	return count && (stage->pause != PULL_EVENT || count > HELD_LIMIT ||
			 stage->now - stage->held.items[stage->given].event.time >
				 stage->slot_length * 2 * REACH);
}

/* Time that was not sampled has no instant, so it is weighed like its process's samples. */
static double usual_share(struct stage *stage, uint32_t pid)
{
	const struct sums *sums = sums_of(stage, pid);

	if (sums->running <= 0)
		sums = stage->sums.items;
	return sums->running > 0 ? sums->elapsed / sums->running : 1;
}

static enum pull pass_pause(struct stage *stage, struct error *error)
{
	const enum pull pull = stage->pause;

	stage->pause = PULL_EVENT;
	if (pull == PULL_WAIT || !stage->has_samples || stage->slot_length)
		return pull;
	error_set(error, "--latency: the samples do not say when they ran, and for how long");
	error_remedy(error, "record cycles with -F, or use --timer");
	return PULL_FAILED;
}

static enum pull next(struct source *source, struct event *event, struct error *error)
{
	struct stage *stage = (struct stage *)source;

	while (!is_oldest_due(stage)) {
		if (stage->pause != PULL_EVENT)
			return pass_pause(stage, error);

		const enum pull pull = source_next(stage->inner, event, error);

		/* A live view renumbers stacks while it waits, so none may be held then. */
		if (pull == PULL_WAIT || pull == PULL_END) {
			stage->pause = pull;
			continue;
		}
		if (pull != PULL_EVENT || event->kind != EVENT_SAMPLE)
			return pull;
		stage->has_samples = true;
		stage->share =
			event_is_not_sampled(event) ? usual_share(stage, event->task.pid) : 1;
		if (event_is_not_sampled(event) ||
		    !counter_traits(catalog_counter(stage->catalog, event->sample.counter))
			     ->is_periodic)
			return pull;
		stage->now = event->time;
		hold(stage, event);
	}
	give_oldest(stage, event);
	return PULL_EVENT;
}

static void free_stage(struct source *source)
{
	struct stage *stage = (struct stage *)source;

	source_free(stage->inner);
	running_time_fini(&stage->running);
	vector_fini(&stage->busy_until);
	vector_fini(&stage->held);
	vector_fini(&stage->sums);
	map_fini(&stage->process_numbers);
	free(stage);
}

struct source *latency_stage_new(struct source *inner, const struct catalog *catalog)
{
	struct stage *stage = xcalloc(1, sizeof *stage);

	stage->source = (struct source){ next, free_stage };
	stage->inner = inner;
	stage->catalog = catalog;
	vector_extend_to(&stage->sums, 1);
	return &stage->source;
}

double latency_stage_share(const struct source *source)
{
	return ((const struct stage *)source)->share;
}
