#include "record/sampler.h"

#include "base/clock.h"

#include <poll.h>

void sampler_set(struct sampler *sampler, enum sampling sampling)
{
	sampler->enabled = sampling != SAMPLING_OFF;
	sampler->changed_at = clock_now_ns();
	sampler->apply(sampler, sampling);
}

bool sampler_poll(struct pollfd *polled, size_t count, uint64_t timeout_ns)
{
	const struct timespec timeout = { (time_t)(timeout_ns / NS_PER_SECOND),
					  (long)(timeout_ns % NS_PER_SECOND) };

	return ppoll(polled, count, &timeout, NULL) > 0 && polled[count - 1].revents;
}
