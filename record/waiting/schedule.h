/*
 * The instants at which waits are sampled. Time is cut into cells, with one tick at a random place
 * in each, so no program can fall in step with them. A tick selects the wait that is under way at
 * that instant, whenever cgrec gets to run.
 */
#pragma once

#include "base/hash.h"

struct schedule {
	uint64_t tick; /* the next */
	uint64_t cell_end;
	uint64_t cell_length;
	uint32_t cell_number;
	uint64_t random;
};

static inline void schedule_advance(struct schedule *schedule, uint64_t cell_length)
{
	schedule->random = schedule->random * UINT64_C(6364136223846793005) + 1;
	schedule->tick = schedule->cell_end + (schedule->random >> 32) % cell_length;
	schedule->cell_end += cell_length;
	schedule->cell_length = cell_length;
	schedule->cell_number++;
}

static inline void schedule_start(struct schedule *schedule, uint64_t time, uint64_t cell_length)
{
	*schedule = (struct schedule){ .cell_end = time, .random = time };
	schedule_advance(schedule, cell_length);
}

/* The time that the next tick stands for in a thread that takes one in `stride`, or else 0. */
static inline uint64_t schedule_weight(const struct schedule *schedule, uint32_t tid,
				       uint32_t stride)
{
	return (schedule->cell_number + (uint32_t)hash_u64(tid)) % stride
		       ? 0
		       : schedule->cell_length * stride;
}
