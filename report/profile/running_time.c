#include "report/profile/running_time.h"

#include "libsample/trace.h"

void running_time_fini(struct running_time *running)
{
	vector_fini(&running->sampled_at);
}

static bool measures_time(const struct catalog *catalog, const struct counter *counter)
{
	return counter_traits(counter)->is_periodic &&
	       (counter->flags & COUNTER_IN_NANOSECONDS ||
		(counter->frequency && strstr(catalog_text(catalog, counter->name), "cycles")));
}

/* Cycles are sampled at a rate, but faster while tasks are short or the kernel seeks the period. */
static uint64_t time_of_cycles(struct running_time *running, const struct counter *counter,
			       const struct event *event)
{
	const struct sample *sample = &event->sample;
	uint64_t time = sample->count * (NS_PER_SECOND / counter->frequency);

	if (!sample->count)
		return (uint64_t)MIN((double)sample->period * running->time_sum /
					     MAX(running->period_sum, 1),
				     0x1p62);
	if (event->cpu < TRACE_CPU_LIMIT) {
		vector_extend_to(&running->sampled_at, event->cpu + 1);
		time = MIN(time, event->time - running->sampled_at.items[event->cpu]);
		running->sampled_at.items[event->cpu] = event->time;
	}
	running->time_sum += (double)time;
	running->period_sum += (double)sample->period;
	return time;
}

uint64_t running_time_of(struct running_time *running, const struct catalog *catalog,
			 const struct event *event)
{
	const struct counter *counter = catalog_counter(catalog, event->sample.counter);

	if (!running->counter && measures_time(catalog, counter))
		running->counter = event->sample.counter;
	if (event->sample.counter != running->counter || !measures_time(catalog, counter))
		return 0;

	const uint64_t time = counter->flags & COUNTER_IN_NANOSECONDS
				      ? event->sample.period
				      : time_of_cycles(running, counter, event);

	return event->task.pid || event->task.tid ? time : 0;
}
