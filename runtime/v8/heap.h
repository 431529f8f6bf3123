/*
 * The collections of one V8 heap, which tell how long an address has meant the same thing.
 *
 * Code, bytecode and the descriptions of functions are in the old generation, where only a
 * mark-compact moves or frees anything. If the count of those was the same before a sample as it is
 * after a read, then the read saw what the sample referred to.
 */
#pragma once

#include "runtime/v8/objects.h"

enum {
	V8_PAGE_SIZE = 256 * 1024
};

/* All zero until it is found. */
struct v8_heap {
	uint64_t address;
	uint64_t counters; /* their address */
	uint64_t nonce;	   /* a random number of V8's, which no later heap at that address has */

	uint64_t epoch;	   /* it changes as a mark-compact begins and ends, and is odd between */
	uint64_t found_at; /* these are times */
	uint64_t since;	   /* the epoch has lasted from then, */
	uint64_t until;	   /* and until then, at least */
	uint64_t ended_at; /* or 0 */
};

/* The heap that claims the page in which an object starts, or 0. */
uint64_t v8_heap_of(struct v8_memory *memory, uint64_t object);

/* False if there is no heap at that address. */
bool v8_heap_find(struct v8_heap *heap, struct v8_memory *memory, uint64_t address);

/* Reads the counters now. False if the heap is gone. */
bool v8_heap_observe(struct v8_heap *heap, struct v8_memory *memory);

/* Whether no mark-compact ran between that time and the last observation. */
static inline bool v8_heap_is_settled(const struct v8_heap *heap, uint64_t time)
{
	return !(heap->epoch & 1) && heap->since <= time && time <= heap->until;
}
