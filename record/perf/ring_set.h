/*
 * The rings of one recording, as large as the lock limit allows. Each CPU has one for samples and,
 * where there is room, a small one for mappings, forks and exits, which a flood of samples then
 * cannot push out. Idle events on cgrec itself own them, so they outlive any profiled thread.
 */
#pragma once

#include "record/perf/ring.h"
#include "record/system/id_list.h"

struct ring_set {
	VECTOR(struct ring) rings; /* for samples in the order of the CPUs, then for side records */
	size_t cpu_count;
	unsigned features; /* with which they were opened */
};

struct ring_wish {
	size_t size; /* of each ring for samples */
	bool exact;  /* fail, rather than take less */
	unsigned features;
};

/* First raises the soft limits on locked memory and open files as far as they go. */
bool ring_set_init(struct ring_set *set, const id_list *cpus, struct ring_wish wish,
		   struct error *error);
void ring_set_fini(struct ring_set *set);

/*
 * The samples that the kernel dropped and has not told of, since it tells only with a ring's next
 * record. Call it once all events are off and the rings are read for the last time.
 */
uint64_t ring_set_count_untold_loss(const struct ring_set *set);

static inline const struct ring *ring_set_for_samples(const struct ring_set *set, size_t cpu_index)
{
	return &set->rings.items[cpu_index];
}

static inline const struct ring *ring_set_for_side_records(const struct ring_set *set,
							   size_t cpu_index)
{
	return &set->rings.items[set->rings.count - set->cpu_count + cpu_index];
}
