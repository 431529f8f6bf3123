#include "report/profile/single_waits.h"

bool waits_are_recorded(const struct catalog *catalog)
{
	for (counter_id id = 0; id < catalog->counters.count; id++)
		if (counter_traits(catalog_counter(catalog, id))->is_waiting)
			return true;
	return false;
}

bool single_waits_select(const struct catalog *catalog, struct sample *sample,
			 uint64_t min_duration)
{
	const struct single_wait *wait = &sample->wait;

	if (!counter_traits(catalog_counter(catalog, sample->counter))->is_waiting)
		return sample->count || !wait->count;
	sample->count = wait->count;
	sample->period = wait->length * wait->count;
	return wait->count && wait->length >= min_duration;
}

bool single_waits_check(const struct profile *profile, struct error *error)
{
	if (profile->facts.waits_read)
		return true;
	error_set(error, waits_are_recorded(profile->catalog)
				 ? "the input has waiting time, but not the length of any one wait"
				 : "no waits were recorded");
	return error_remedy(error, "record with 'cgrec --off-cpu'");
}
