#include "report/profile/no_samples.h"

#include "base/number.h"
#include "base/text.h"
#include "libsample/facts.h"
#include "report/profile/facts.h"

#include <inttypes.h>

enum {
	SHORT_RUN_NS = 100 * NS_PER_MS
};

char *no_samples_explain(const struct profile *profile)
{
	const struct profile_facts *facts = &profile->facts;
	const struct counter *counter = &profile->events.items[0].counter;
	const uint64_t seen_time =
		facts->user_time + (counter->flags & COUNTER_NO_KERNEL ? 0 : facts->kernel_time);
	const bool timed = facts->user_time || facts->kernel_time;
	const char *faster = profile_advise_more_samples(profile->events.items);

	if (profile->events.items[0].idle.samples)
		return xstrdup("the CPUs were idle; --idle shows those samples");
	if (counter_traits(counter)->is_heap && !profile->is_filtered && !facts_lost(facts))
		return xstrdup(counter->period == 1
				       ? "there were no such blocks"
				       : "no such block was sampled; for a small heap, "
					 "record with --heap=4K or --heap=1");
	if (!facts->samples_read && facts->other_children)
		return xstrdup(
			"the process had children already, which may do its work; record with "
			"cgrec -p PID --children");
	if (facts->samples_read && !profile->is_filtered && counter_traits(counter)->is_periodic)
		return xasprintf("only the other events have any; pick one with --event, or run "
				 "the program longer, or %s",
				 faster);
	if (facts->samples_read && profile->is_filtered && facts->last_time)
		return xasprintf("the filters pass none of the %" PRIu64
				 " samples, whose times are from %.6f to %.6f; widen them",
				 facts->samples_read, (double)facts->first_time / NS_PER_SECOND,
				 (double)facts->last_time / NS_PER_SECOND);
	if (facts->samples_read && profile->is_filtered)
		return xasprintf("the filters pass none of the %" PRIu64 " samples; widen them",
				 facts->samples_read);
	if (profile->has_trace_events)
		return xstrdup(
			"this trace has events, and no function calls or stacks; see --analysis");
	if (facts_lost(facts))
		return xstrdup("all samples were lost; record with a larger -m");
	if (!counter_traits(counter)->is_periodic)
		return xstrdup("it never happened during the recording; check that the code ran");
	if (text_equal(facts->sampler, SAMPLER_NAME_PRELOAD))
		return xstrdup(
			"the program was too short, waited, ran in the kernel, or could not be "
			"sampled without perf events; see the notes, and cgrec --check");
	if (timed && counter->flags & COUNTER_NO_KERNEL &&
	    facts->kernel_time > 2 * facts->user_time && facts->kernel_time >= SHORT_RUN_NS / 10)
		return xstrdup(
			"the program ran in the kernel, which was not sampled; record as root");
	if (timed && seen_time < facts->duration / 10)
		return xasprintf("the program mostly waited, and used %s of CPU time; cgrec "
				 "--off-cpu shows where it waits; to sample its work, %s",
				 number_format_duration(seen_time).text, faster);
	if (!timed && facts->duration && facts->duration < SHORT_RUN_NS)
		return xasprintf("the program ran for only %s, too short to be sampled; run it "
				 "longer, or %s",
				 number_format_duration(facts->duration).text, faster);
	if (timed && seen_time < SHORT_RUN_NS)
		return xasprintf("the program used only %s of CPU time, too short to be sampled; "
				 "run it longer, or %s",
				 number_format_duration(seen_time).text, faster);
	return xasprintf(
		"the program ended too soon or only waited, sampling was paused or delayed, or "
		"the event never fired; run it longer, %s, or try --timer or --off-cpu",
		faster);
}
