/* What every unit test includes. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/hash.h"

#define TEST(name) static void name(void **state __attribute__((unused)))

/* A repeatable sequence for property tests: keep a seed, and draw from it. */
static inline uint64_t random_next(uint64_t *seed)
{
	return hash_u64(*seed += 0x9e3779b97f4a7c15u);
}

static inline uint32_t random_below(uint64_t *seed, uint32_t limit)
{
	return (uint32_t)(random_next(seed) % limit);
}
