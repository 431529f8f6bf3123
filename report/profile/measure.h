/*
 * One whole number for each weight of an event, such that the parts add up to the whole exactly.
 * It is the count of folded stacks, except where that is rounded: then it is the value itself.
 */
#pragma once

#include "report/profile/profile.h"

enum measure {
	MEASURE_SAMPLES,
	MEASURE_NANOSECONDS,
	MEASURE_EVENTS,
	MEASURE_CALLS,
	MEASURE_BYTES,
	MEASURE_BLOCKS,
	MEASURE_COUNT,
};

struct measure_text {
	char text[48];
};

/* "samples", "ns", "events", "calls", "bytes" and "blocks". */
extern const char *const measure_names[MEASURE_COUNT];

enum measure measure_for(const struct profile_event *event);
uint64_t measure_of(const struct profile_event *event, const struct weight *weight);

/* What makes the measure of an event's base comparable with its own, as their changes are. */
double measure_base_scale(const struct profile_event *event, bool relative);

/* Other tools get samples while all weigh the same, and what was not sampled is then rounded. */
enum measure measure_for_export(const struct profile_event *event);
uint64_t measure_of_export(const struct profile_event *event, const struct weight *weight);

/* "1,204 samples" or "12.3 ms". */
struct measure_text measure_format(const struct profile_event *event, const struct weight *weight);

/* Whether a moment ends a stretch of time as long as its value, or else is an instant. */
static inline bool measure_is_stretch(const struct profile_event *event)
{
	return event->unit == UNIT_MICROSECONDS;
}

static inline uint64_t measure_moment_length(const struct profile_event *event,
					     const struct moment *moment)
{
	return measure_is_stretch(event) &&
			       !(event->entries.items[moment->entry].flags & ENTRY_NOT_SAMPLED)
		       ? moment->value
		       : 0;
}

static inline uint64_t measure_moment_start(const struct profile_event *event,
					    const struct moment *moment)
{
	return moment->time - MIN(moment->time, measure_moment_length(event, moment));
}
