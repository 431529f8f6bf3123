#include "report/profile/measure.h"

#include "base/number.h"
#include "report/profile/change.h"

#include <stdio.h>

const char *const measure_names[MEASURE_COUNT] = {
	[MEASURE_SAMPLES] = "samples", [MEASURE_NANOSECONDS] = "ns", [MEASURE_EVENTS] = "events",
	[MEASURE_CALLS] = "calls",     [MEASURE_BYTES] = "bytes",    [MEASURE_BLOCKS] = "blocks",
};

static bool is_counted(const struct profile_event *event)
{
	return event->unit == UNIT_SAMPLES && !event->nominal_period;
}

enum measure measure_for(const struct profile_event *event)
{
	const struct profile_event *base = event->base;

	if (base && !change_is_of_values(event))
		return MEASURE_SAMPLES;
	/* Samples taken at two rates cannot be compared by their number. */
	if (is_counted(event) &&
	    (!base || (is_counted(base) && base->counter.period == event->counter.period)))
		return MEASURE_SAMPLES;
	if (event->unit == UNIT_CALLS)
		return MEASURE_CALLS;
	if (profile_traits(event)->is_heap)
		return event->unit == UNIT_BYTES ? MEASURE_BYTES : MEASURE_BLOCKS;
	return profile_measures_time(event) ? MEASURE_NANOSECONDS : MEASURE_EVENTS;
}

uint64_t measure_of(const struct profile_event *event, const struct weight *weight)
{
	return measure_for(event) == MEASURE_SAMPLES ? weight->samples : weight->value;
}

double measure_base_scale(const struct profile_event *event, bool relative)
{
	const struct change total = change_of_total(event, relative);

	if (total.base <= 0 || total.now <= 0)
		return 1;
	return total.base / total.now * (double)measure_of(event, &event->total) /
	       (double)MAX(measure_of(event, &event->base->total), 1);
}

enum measure measure_for_export(const struct profile_event *event)
{
	return event->unit == UNIT_SAMPLES && !event->is_uneven ? MEASURE_SAMPLES
								: measure_for(event);
}

uint64_t measure_of_export(const struct profile_event *event, const struct weight *weight)
{
	return measure_for_export(event) == MEASURE_SAMPLES ? profile_amount(event, weight)
							    : weight->value;
}

struct measure_text measure_format(const struct profile_event *event, const struct weight *weight)
{
	const enum measure measure = measure_for(event);
	const uint64_t amount = measure_of(event, weight);
	struct measure_text result;

	if (measure == MEASURE_NANOSECONDS)
		snprintf(result.text, sizeof result.text, "%s",
			 number_format_duration(amount).text);
	else if (measure == MEASURE_BYTES)
		snprintf(result.text, sizeof result.text, "%s", number_format_size(amount).text);
	else
		snprintf(result.text, sizeof result.text, "%s %.*s",
			 number_format_count(amount).text,
			 (int)strlen(measure_names[measure]) - (amount == 1),
			 measure_names[measure]);
	return result;
}
