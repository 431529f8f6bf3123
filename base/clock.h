/* The time, for deadlines and progress. */
#pragma once

#include "base/macros.h"

#include <stdint.h>
#include <time.h>

#define NEVER UINT64_MAX

static inline uint64_t clock_read_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

static inline uint64_t clock_now_ns(void)
{
	return clock_read_ns(CLOCK_MONOTONIC);
}

static inline struct timespec clock_timespec(uint64_t nanoseconds)
{
	return (struct timespec){ (time_t)(nanoseconds / NS_PER_SECOND),
				  (long)(nanoseconds % NS_PER_SECOND) };
}
