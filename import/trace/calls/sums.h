/*
 * A function trace has millions of calls and few distinct stacks. For a report that needs no
 * timestamps this adds up its samples and counts its events, so the later stages see few of either.
 */
#pragma once

#include "libsample/event.h"
#include "libsample/trace.h"

enum {
	SUM_SLOT_COUNT = 32 * 1024
};

/* Of the calls of one stack, by one task on one CPU. */
struct sample_sum {
	struct task task;
	uint32_t cpu;
	counter_id counter;
	stack_id stack;
	uint64_t count, period, calls;
};

/* All zero is empty. */
struct sums {
	struct sample_sum slots[SUM_SLOT_COUNT];
	VECTOR(uint64_t) event_counts; /* by the name's string_id */
};

/* Calls recur in the order in which their stacks got ids, so neighbours are kept together. */
static inline struct sample_sum *sums_slot(struct sums *sums, stack_id stack, uint32_t tid,
					   uint32_t cpu)
{
	const uint32_t start = (tid + (cpu << 11)) * 0x9e3779b1u >> 16;

	return &sums->slots[(start + stack) % SUM_SLOT_COUNT];
}

static inline void sums_count_event(struct sums *sums, string_id name)
{
	if (UNLIKELY(name >= sums->event_counts.count))
		vector_extend_to(&sums->event_counts, (size_t)name + 1);
	sums->event_counts.items[name]++;
}
