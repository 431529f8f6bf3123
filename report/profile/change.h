/*
 * How a weight differs between a base and a later profile, and whether sampling alone could have
 * done that. A count of N samples varies by about its square root from run to run, and a change
 * counts when it is beyond three such deviations of the difference. Exact counts have no noise.
 */
#pragma once

#include "report/profile/profile.h"

/* In nanoseconds, periods or calls; in samples where only those can be compared. */
struct change {
	double base;
	double now;
	double noise;
};

/* For an event that has a base. With `relative` the base is scaled to the event's own total. */
struct change change_measure(const struct profile_event *event, const struct weight *base,
			     const struct weight *now, bool relative);

/* The size of a typical sample of `side`, which is the event or its base. */
double change_sample_size(const struct profile_event *event, const struct profile_event *side);

/* Whether the changes of this event are in nanoseconds. */
bool change_is_time(const struct profile_event *event);

/* Of periods, or else of samples or calls. */
bool change_is_of_values(const struct profile_event *event);

static inline bool change_exceeds_noise(struct change change)
{
	return change.now > change.base + change.noise || change.now < change.base - change.noise;
}
