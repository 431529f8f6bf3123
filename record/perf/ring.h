/*
 * One buffer into which the kernel writes records, which are read where they lie. Positions count
 * bytes since the start and never wrap; only their place in the buffer does.
 */
#pragma once

#include "base/buffer.h"

#include <linux/perf_event.h>
#include <stdbool.h>

struct ring {
	int fd; /* of the event that owns it */
	uint32_t cpu;
	struct perf_event_mmap_page *control;
	const uint8_t *data;
	size_t size; /* a power of two */
	uint64_t tail;
	uint64_t full_at; /* the head when it was last seen with little room, or 0 */
};

/* Takes over `fd`, even on failure. Returns 0 or an errno value. */
int ring_init(struct ring *ring, int fd, uint32_t cpu, size_t size);
void ring_fini(struct ring *ring);

/* Where the whole records end. Pairs with the kernel's barrier before it moves the head. */
static inline uint64_t ring_head(const struct ring *ring)
{
	const uint64_t head = *(volatile const __u64 *)&ring->control->data_head;

	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	/* A 32-bit kernel counts in 32 bits, and a 32-bit reader may see a torn value. */
	return ring->tail + (uint32_t)(head - ring->tail);
}

/* Whether the kernel may have dropped records, and had no later one to tell of that with. */
static inline bool ring_ended_full(const struct ring *ring)
{
	return ring->full_at && ring->full_at == ring_head(ring);
}

/* Gives the oldest `size` bytes back to the kernel, once all reads of them are done. */
static inline void ring_consume(struct ring *ring, size_t size)
{
	ring->tail += size;
	__atomic_thread_fence(__ATOMIC_RELEASE);
	*(volatile __u64 *)&ring->control->data_tail = ring->tail;
}

/* After another process has read the ring. */
static inline void ring_reload_tail(struct ring *ring)
{
	ring->tail = *(volatile const __u64 *)&ring->control->data_tail;
}

static inline void ring_prefetch(const struct ring *ring, size_t distance)
{
	__builtin_prefetch(ring->data + ((size_t)(ring->tail + distance) & (ring->size - 1)));
}

/* Of the oldest record. Records are aligned to 8 bytes, so a header never wraps. */
static inline struct perf_event_header ring_header(const struct ring *ring)
{
	struct perf_event_header header;

	memcpy(&header, ring->data + (ring->tail & (ring->size - 1)), sizeof header);
	return header;
}

/* Copies bytes that lie `distance` after the oldest. */
static inline void ring_read(const struct ring *ring, size_t distance, void *into, size_t size)
{
	const size_t offset = (size_t)(ring->tail + distance) & (ring->size - 1);
	const size_t before_end = ring->size - offset;

	if (LIKELY(size <= before_end)) {
		memcpy(into, ring->data + offset, size);
	} else {
		memcpy(into, ring->data + offset, before_end);
		memcpy((uint8_t *)into + before_end, ring->data, size - before_end);
	}
}

/* The oldest `size` bytes: in place, or in `spare` if they wrap. */
static inline const uint8_t *ring_peek(const struct ring *ring, size_t size, struct buffer *spare)
{
	const size_t offset = (size_t)ring->tail & (ring->size - 1);

	if (LIKELY(size <= ring->size - offset))
		return ring->data + offset;
	ring_read(ring, 0, buffer_reserve(spare, size), size);
	return spare->bytes;
}
