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

bool sampler_poll(struct pollfd *polled, size_t count, uint64_t timeout_ns)
{
	const struct timespec timeout = clock_timespec(timeout_ns);

	return ppoll(polled, count, &timeout, NULL) > 0 && polled[count - 1].revents;
}
