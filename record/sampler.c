#include "record/sampler.h"

#include "base/clock.h"

#include <poll.h>

enum {
	RESERVATION_LIMIT_MS = 1000 /* anything further off has passed, and wrapped */
};

static uint32_t now_ms(void)
{
	return (uint32_t)(clock_now_ns() / NS_PER_MS);
}

void sampler_reserve(struct sampler *sampler, uint64_t nanoseconds)
{
	__atomic_store_n(&sampler->reserved_until_ms,
			 now_ms() + (uint32_t)(nanoseconds / NS_PER_MS), __ATOMIC_RELAXED);
}

bool sampler_is_reserved(const struct sampler *sampler)
{
	const uint32_t until = __atomic_load_n(&sampler->reserved_until_ms, __ATOMIC_RELAXED);

	return until && until - now_ms() < RESERVATION_LIMIT_MS;
}

void sampler_set(struct sampler *sampler, enum sampling sampling)
{
	sampler->enabled = sampling != SAMPLING_OFF;
	sampler->changed_at = clock_now_ns();
	sampler->apply(sampler, sampling);
}

static enum pull tell_change(struct sampler *sampler, struct event *event, uint64_t since)
{
	sampler->is_told_on = !sampler->is_told_on;
	*event = (struct event){ .kind = EVENT_SAMPLING,
				 .time = sampler->time,
				 .cpu = CPU_UNKNOWN,
				 .sampling = { .is_on = sampler->is_told_on, .since = since } };
	return PULL_EVENT;
}

enum pull sampler_next(struct sampler *sampler, struct event *event, struct error *error)
{
	if (UNLIKELY(sampler->enabled && !sampler->is_told_on))
		return tell_change(sampler, event, sampler->changed_at);

	const enum pull pull = source_next(&sampler->source, event, error);

	if (LIKELY(pull == PULL_EVENT)) {
		sampler->time = event->time;
		return pull;
	}
	if (pull == PULL_END && sampler->enabled) {
		sampler->enabled = false;
		sampler->changed_at = clock_now_ns();
	}
	if (pull != PULL_FAILED && !sampler->enabled && sampler->is_told_on)
		return tell_change(sampler, event, sampler->changed_at);
	event->due = NEVER;
	return pull;
}

bool sampler_poll(struct pollfd *polled, size_t count, uint64_t timeout_ns)
{
	const struct timespec timeout = clock_timespec(timeout_ns);

	return ppoll(polled, count, &timeout, NULL) > 0 && polled[count - 1].revents;
}
