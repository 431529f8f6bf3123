#include "report/change.h"

#include <math.h>

enum {
	NOISE_DEVIATIONS = 3
};

static bool has_periods(const struct profile_event *event)
{
	return event->total.value != event->total.samples;
}

/* Folded stacks have no periods, so beside them only samples compare. */
bool change_is_of_values(const struct profile_event *event)
{
	return event->counter.kind != COUNTER_SAMPLED || !event->total.samples ||
	       !event->base->total.samples || has_periods(event) == has_periods(event->base);
}

bool change_is_time(const struct profile_event *event)
{
	return change_is_of_values(event) && profile_measures_time(event);
}

static double size_of(const struct profile_event *event, const struct weight *weight)
{
	return (double)(change_is_of_values(event) ? weight->value : weight->samples);
}

static double variance_of(double size, const struct weight *weight)
{
	return weight->samples ? size * size / (double)weight->samples : 0;
}

struct change change_measure(const struct profile_event *event, const struct weight *base,
			     const struct weight *now, bool relative)
{
	const double base_total = size_of(event, &event->base->total);
	const bool is_exact = event->unit == UNIT_CALLS || event->counter.kind == COUNTER_PROBE;
	struct change change = { size_of(event, base), size_of(event, now) };

	if (relative && base_total > 0)
		change.base = change.base * size_of(event, &event->total) / base_total;
	if (!is_exact)
		change.noise = NOISE_DEVIATIONS *
			       sqrt(variance_of(change.base, base) + variance_of(change.now, now));
	return change;
}
