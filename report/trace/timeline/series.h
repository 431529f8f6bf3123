/*
 * A pair of numbers over time, in bounded memory: when there are too many points, those that lie
 * close together give way to the last of them. All zero is empty, with both numbers 0.
 */
#pragma once

#include "base/vector.h"

#include <stdint.h>

struct series_point {
	uint64_t time;
	uint64_t values[2];
};

struct series {
	VECTOR(struct series_point) points;
	unsigned grain_bits; /* times that agree but for these bits share a point */
};

void series_fini(struct series *series);

/* Time must not go back. */
void series_set(struct series *series, struct series_point point);

/* Adds to one of two running totals. */
void series_add(struct series *series, uint64_t time, unsigned which, uint64_t amount);

/* The numbers as they stood at that time. */
struct series_point series_at(const struct series *series, uint64_t time);

static inline struct series_point series_last(const struct series *series)
{
	return series->points.count ? vector_last(&series->points) : (struct series_point){ 0 };
}
