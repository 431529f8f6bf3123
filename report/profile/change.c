#include "report/profile/change.h"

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

double change_sample_size(const struct profile_event *event, const struct profile_event *side)
{
	if (!change_is_of_values(event))
		return 1;
	return (double)MAX(side->nominal_period, side->mean_period);
}

/*
 * The variance is the sum of the squares of the samples' sizes. Light samples would make the mean
 * size understate that, and time that was not sampled is as uncertain as the samples beside it.
 */
static double variance_of(const struct profile_event *event, const struct profile_event *side,
			  const struct weight *weight)
{
	const double size = size_of(event, weight);

	if (!weight->samples)
		return side->has_not_sampled ? size * change_sample_size(event, side) : 0;

	const double least = side->nominal_period ? change_sample_size(event, side) : 0;

	return size * MAX(size / (double)weight->samples, least);
}

struct change change_measure(const struct profile_event *event, const struct weight *base,
			     const struct weight *now, bool relative)
{
	const double base_total = size_of(event, &event->base->total);
	const double total = size_of(event, &event->total);
	const bool is_exact = event->unit == UNIT_CALLS || event->counter.kind == COUNTER_PROBE;
	const bool scales = relative && base_total > 0;
	const double scale = scales ? total / base_total : 1;
	struct change change = { .base = size_of(event, base), .now = size_of(event, now) };

	if (scales)
		change.base = change.base * total / base_total;
	if (!is_exact)
		change.noise = NOISE_DEVIATIONS *
			       sqrt(scale * scale * variance_of(event, event->base, base) +
				    variance_of(event, event, now));
	return change;
}
