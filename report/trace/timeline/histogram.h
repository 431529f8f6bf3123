/*
 * The distribution of durations, in memory that follows their spread rather than their number.
 * Percentiles are exact up to 128 us and within 1% above that. All zero is empty.
 */
#pragma once

#include "base/vector.h"

#include <stdint.h>

struct histogram_bin {
	uint64_t floor_us;
	uint64_t count;
};

struct histogram {
	uint64_t count;
	uint64_t total;
	uint64_t least;
	uint64_t most;
	VECTOR(struct histogram_bin) bins; /* only those in use, in rising order */
};

void histogram_fini(struct histogram *histogram);
void histogram_add(struct histogram *histogram, uint64_t duration);
void histogram_add_many(struct histogram *histogram, uint64_t duration, uint64_t count);
void histogram_merge(struct histogram *sum, const struct histogram *part);

/* The least duration that so many percent do not exceed. The histogram must not be empty. */
uint64_t histogram_percentile(const struct histogram *histogram, unsigned percent);
