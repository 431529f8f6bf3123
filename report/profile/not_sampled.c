#include "report/profile/not_sampled.h"

#include "base/number.h"
#include "base/text.h"
#include "libsample/facts.h"

#define LONGEST_STRETCH_NS (3 * NS_PER_SECOND / 2)

stack_id not_sampled_stack(struct catalog *catalog)
{
	return catalog_named_stack(catalog, NOT_SAMPLED_NAME);
}

bool not_sampled_is_stack(const struct catalog *catalog, stack_id stack)
{
	const struct frame *frame = catalog_frame(catalog, catalog_stack(catalog, stack)->frame);

	return text_equal(catalog_text(catalog, catalog_place(catalog, frame->place)->function),
			  NOT_SAMPLED_NAME);
}

uint64_t not_sampled_start(struct map *ends, uint32_t thread, uint64_t earliest, uint64_t time)
{
	const uint64_t previous = map_get(ends, thread);
	const uint64_t start = MAX(MAX(previous, earliest), time - MIN(time, LONGEST_STRETCH_NS));

	map_set(ends, thread, time);
	return MIN(start, time);
}

static void append_causes(struct buffer *text, const struct profile_facts *facts,
			  const struct profile_event *event, uint64_t value)
{
	const bool lacks_kernel = event->sampled_flags & COUNTER_NO_KERNEL;

	if (text_equal(facts->sampler, SAMPLER_NAME_PRELOAD)) {
		buffer_append_text(text,
				   "; without perf events there are no samples of the kernel, "
				   "between ticks, or of a program that a note names; see "
				   "cgrec --check");
		return;
	}
	if (lacks_kernel && facts->kernel_time)
		buffer_printf(text, "; the kernel ran for %s",
			      number_format_duration(facts->kernel_time).text);
	else if (lacks_kernel)
		buffer_append_text(text, "; it may be in the kernel");
	if (lacks_kernel)
		buffer_append_text(text, ", which is sampled as root or after 'sysctl "
					 "kernel.perf_event_paranoid=1'");
	if (!(event->sampled_flags & COUNTER_IN_NANOSECONDS))
		buffer_append_text(text,
				   "; events may have had to share a counter, so record fewer");
	if (!lacks_kernel || !profile_measures_time(event) ||
	    facts->kernel_time < value - value / 4)
		buffer_printf(text, "; tasks that end within a period get no sample, so %s",
			      profile_advise_more_samples(event));
}

char *not_sampled_describe(const struct profile *profile, const struct profile_event *event,
			   uint64_t value)
{
	struct buffer text = { 0 };

	buffer_printf(&text, "Not sampled: %s%s, %.2f%% of the total",
		      profile_measures_time(event) ? number_format_duration(value).text
						   : number_format_count(value).text,
		      profile_measures_time(event) ? "" : " events", profile_percent(event, value));
	append_causes(&text, &profile->facts, event, value);
	return buffer_text(&text);
}
