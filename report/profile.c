#include "report/profile.h"

void profile_unpack_path(const struct profile *profile, path_id path, location_list *locations)
{
	locations->count = 0;
	for (; path; path = profile_path(profile, path)->callers)
		vector_push(locations, profile_path(profile, path)->location);
}

path_id profile_physical_path(const struct profile *profile, path_id path)
{
	while (profile_path(profile, path)->callers &&
	       profile_function(profile, profile_path_function(profile, path))->flags &
		       FUNCTION_INLINED)
		path = profile_path(profile, path)->callers;
	return path;
}

uint64_t profile_amount(const struct profile_event *event, const struct weight *weight)
{
	if (event->unit == UNIT_SAMPLES)
		return weight->samples;
	if (event->unit == UNIT_MICROSECONDS)
		return weight->value / NS_PER_US + (weight->value % NS_PER_US >= NS_PER_US / 2);
	return weight->value;
}

const char *profile_unit_name(const struct profile_event *event)
{
	static const char *const names[] = {
		[UNIT_SAMPLES] = "samples",
		[UNIT_PERIODS] = "events",
		[UNIT_MICROSECONDS] = "microseconds",
		[UNIT_CALLS] = "calls",
	};

	return names[event->unit];
}
