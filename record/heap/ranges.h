/* The anonymous mappings of one process, which can be released or put to use a part at a time. */
#pragma once

#include "libsample/event_queue.h"
#include "record/heap/rings.h"

struct mapped_range {
	uint64_t start;
	uint64_t end;
	uint64_t block; /* 0 while it is only reserved */
};

typedef VECTOR(struct mapped_range) mapped_ranges; /* in order */

/*
 * Applies a call from HEAP_RECORD_RESERVE on, other than an allocation, and queues the releases.
 * Returns how many bytes the call's block gets.
 */
uint64_t mapped_ranges_apply(mapped_ranges *ranges, const struct heap_call *call, struct task task,
			     struct event_queue *queue);
