/*
 * Takes the records of many rings in order of time, with no copy and no delay.
 *
 * A sample must not overtake the mapping that it needs, though they lie in different rings. So a
 * round reads every head twice. It ends once all records before the first reading are taken, and
 * merges them with all before the second: whatever caused a record was written before it, so the
 * second reading has it.
 */
#pragma once

#include "base/time_heap.h"
#include "libsample/perf/decoder.h"
#include "record/perf/ring.h"

/* The two readings of a ring's head in this round. */
struct merge_limits {
	uint64_t due;
	uint64_t head;
};

struct merge {
	const struct perf_decoder *decoder;
	struct ring *rings;
	size_t ring_count;
	struct merge_limits *limits; /* for each ring */
	time_heap oldest;	     /* the rings that have records */
	size_t rings_due;	     /* those with records before the first reading */
	size_t lent_size;	     /* of the record that was given last */
	struct buffer spare;
};

void merge_init(struct merge *merge, struct ring *rings, size_t ring_count,
		const struct perf_decoder *decoder);
void merge_fini(struct merge *merge);

/* A round may be left unfinished. */
void merge_begin_round(struct merge *merge);

/* The ring whose oldest record is next, until the next call; NULL at the end of the round. */
const struct ring *merge_next(struct merge *merge);
