#include "report/profile/heap.h"

#include "base/number.h"
#include "base/text.h"

#include <inttypes.h>
#include <math.h>

#define DEVIATIONS_FOR_95_PERCENT 1.96

/* Whatever a block's size, its sample adds at most the square of the interval. */
double heap_variance(const struct profile_event *event, const struct weight *weight)
{
	const double interval = (double)event->counter.period;

	/* A sum over callees has no `calls`, and samples of equal weight give the least. */
	if (event->unit == UNIT_BLOCKS)
		return MAX((double)weight->calls,
			   (double)weight->value *
				   ((double)weight->value / (double)MAX(weight->samples, 1) - 1));
	if (event->counter.period <= 1)
		return 0;
	return MIN((double)weight->samples * interval, (double)weight->value) * interval;
}

static bool is_named(const struct profile_event *event, const char *name)
{
	return text_starts_with(event->name, name);
}

bool heap_is_held(const struct profile_event *event)
{
	return profile_traits(event)->is_heap &&
	       (is_named(event, HEAP_LIVE_NAME) || is_named(event, HEAP_PEAK_NAME));
}

void heap_describe_total(const struct profile *profile, const struct profile_event *event,
			 struct buffer *text)
{
	const struct weight *total = &event->total;
	const double error = DEVIATIONS_FOR_95_PERCENT * sqrt(heap_variance(event, total));

	if (is_named(event, HEAP_PEAK_NAME) && profile->facts.part_count == 1)
		buffer_printf(text, "Held at the peak, after %s: ",
			      number_format_duration(profile->facts.heap.peak_after).text);
	else
		buffer_append_text(text, is_named(event, HEAP_PEAK_NAME)   ? "Held at the peaks: "
					 : is_named(event, HEAP_LIVE_NAME) ? "Held at the end: "
									   : "Allocated: ");
	if (event->unit == UNIT_BYTES)
		buffer_printf(text, "%" PRIu64 " bytes (%s) in ", total->value,
			      number_format_size(total->value).text);
	buffer_printf(text, "%" PRIu64 " blocks; ",
		      event->unit == UNIT_BYTES ? total->calls : total->value);
	if (event->counter.period == 1) {
		buffer_append_text(text, "exact, with no sampling error");
		return;
	}
	if (total->value)
		buffer_printf(text, "sampling error %.1f%% of the %s at 95%% confidence, with ",
			      100 * error / (double)total->value, profile_unit_name(event));
	buffer_printf(text, "one sample in %s", number_format_size(event->counter.period).text);
}

void heap_describe_resident(const struct profile *profile, const struct profile_event *event,
			    struct buffer *text)
{
	const struct heap_facts *facts = &profile->facts.heap;
	const bool is_end = is_named(event, HEAP_LIVE_NAME);
	const uint64_t resident = is_end ? facts->end_resident : facts->most_resident;
	const uint64_t held = is_end ? facts->end_bytes : facts->peak_bytes;

	if (!resident)
		return;
	buffer_printf(text, "Resident memory %s: %s; the heap%s explains %.0f%% of it",
		      is_end ? "then" : "at its highest", number_format_size(resident).text,
		      is_end ? "" : "'s peak", percent_of(MIN(held, resident), resident));
	if (held > resident)
		buffer_append_text(text,
				   " at most, since some of the heap was untouched or swapped out");
}
