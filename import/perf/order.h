/*
 * Puts the records of a perf.data file in order of time.
 *
 * perf copies one CPU's ring after another, so the file is a series of sorted runs. They are kept
 * as they come, without the unused room of their dumps, and merged through a heap of runs.
 */
#pragma once

#include "base/time_heap.h"
#include "libsample/perf/decoder.h"

struct order_run {
	uint32_t position; /* in `held`, of its next record; `end` once all are given */
	uint32_t end;
};

/* All zero is empty. */
struct order {
	struct buffer held;
	size_t taken_size;	       /* of the records in `held` that have been given */
	VECTOR(struct order_run) runs; /* in the file's order, which records of one time keep */
	time_heap oldest;	       /* the runs that have records left */
	bool is_adding;		       /* nothing was taken since the last record was added */
	uint64_t last_time;	       /* of the last record that was added */
	struct buffer whole;
};

void order_fini(struct order *order);

void order_add(struct order *order, uint64_t time, struct cursor record, struct perf_gap gap);

/* Gives the oldest record, unless it is later than `limit`. It lasts until the next call. */
bool order_take(struct order *order, uint64_t limit, struct cursor *record);

/* The memory that the records not yet given need. */
size_t order_size(const struct order *order);
