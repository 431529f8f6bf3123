#include "record/sampler.h"

#include "base/clock.h"

#include <poll.h>

void sampler_set(struct sampler *sampler, enum sampling sampling)
{
	sampler->enabled = sampling != SAMPLING_OFF;
	sampler->is_from_exec = sampling == SAMPLING_FROM_EXEC;
	sampler->changed_at = clock_now_ns();
	sampler->apply(sampler, sampling);
}

void sampler_finish(struct sampler *sampler)
{
	if (sampler->enabled)
		sampler->changed_at = clock_now_ns();
	sampler->finish(sampler);
}

static enum pull tell_change(struct sampler *sampler, struct event *event)
{
	sampler->is_told_on = !sampler->is_told_on;
	*event = (struct event){ .kind = EVENT_SAMPLING,
				 .time = sampler->time,
				 .cpu = CPU_UNKNOWN,
				 .sampling = { .is_on = sampler->is_told_on,
					       .is_from_exec = sampler->is_from_exec,
					       .since = sampler->changed_at } };
	return PULL_EVENT;
}

enum pull sampler_next(struct sampler *sampler, struct event *event, struct error *error)
{
	if (UNLIKELY(sampler->enabled && !sampler->is_told_on))
		return tell_change(sampler, event);

	const enum pull pull = source_next(&sampler->source, event, error);

	if (LIKELY(pull == PULL_EVENT)) {
		sampler->time = event->time;
		return pull;
	}
	if (pull == PULL_END)
		sampler->enabled = false;
	if (pull != PULL_FAILED && !sampler->enabled && sampler->is_told_on)
		return tell_change(sampler, event);
	event->due = NEVER;
	return pull;
}

bool sampler_poll(struct pollfd *polled, size_t count, uint64_t timeout_ns)
{
	const struct timespec timeout = clock_timespec(timeout_ns);

	return ppoll(polled, count, &timeout, NULL) > 0 && polled[count - 1].revents;
}
