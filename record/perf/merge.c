#include "record/perf/merge.h"

enum {
	SAMPLE_STAMP_SIZE = 64
};

void merge_init(struct merge *merge, struct ring *rings, size_t ring_count,
		const struct perf_decoder *decoder)
{
	*merge = (struct merge){ .decoder = decoder,
				 .rings = rings,
				 .ring_count = ring_count,
				 .limits = xcalloc(ring_count, sizeof *merge->limits) };
	/* So that a round never waits for malloc. */
	vector_reserve(&merge->oldest, ring_count);
	buffer_reserve(&merge->spare, UINT16_MAX);
}

void merge_fini(struct merge *merge)
{
	free(merge->limits);
	vector_fini(&merge->oldest);
	buffer_fini(&merge->spare);
}

/* Finds the time of the ring's oldest record, or returns false if it has none. */
static bool find_time(struct merge *merge, size_t index, uint64_t *time)
{
	struct ring *ring = &merge->rings[index];
	const size_t waiting = (size_t)(merge->limits[index].head - ring->tail);

	if (!waiting)
		return false;

	const struct perf_event_header header = ring_header(ring);

	if (UNLIKELY(header.size < sizeof header || header.size % 8 || header.size > waiting)) {
		ring_consume(ring, waiting);
		return false;
	}

	const size_t size = header.type == PERF_RECORD_SAMPLE ? MIN(header.size, SAMPLE_STAMP_SIZE)
							      : header.size;

	*time = perf_decoder_time(merge->decoder, ring_peek(ring, size, &merge->spare), size);
	return true;
}

static bool is_due(const struct merge *merge, size_t index)
{
	return merge->rings[index].tail < merge->limits[index].due;
}

void merge_begin_round(struct merge *merge)
{
	if (merge->lent_size)
		ring_consume(&merge->rings[merge->oldest.items[0].run], merge->lent_size);
	merge->lent_size = merge->oldest.count = merge->rings_due = 0;
	for (size_t i = 0; i < merge->ring_count; i++)
		merge->limits[i].due = ring_head(&merge->rings[i]);
	for (size_t i = 0; i < merge->ring_count; i++) {
		struct ring *ring = &merge->rings[i];
		const uint64_t head = merge->limits[i].head = ring_head(ring);
		uint64_t time;

		if (head - ring->tail > ring->size / 2)
			ring->full_at = head;
		if (find_time(merge, i, &time)) {
			time_heap_add(&merge->oldest, time, i);
			merge->rings_due += is_due(merge, i);
		}
	}
}

static void consume_lent_record(struct merge *merge)
{
	const size_t index = merge->oldest.items[0].run;
	uint64_t time;

	merge->rings_due -= is_due(merge, index);
	ring_consume(&merge->rings[index], merge->lent_size);
	merge->lent_size = 0;
	if (find_time(merge, index, &time)) {
		merge->rings_due += is_due(merge, index);
		time_heap_advance_first(&merge->oldest, time);
	} else {
		time_heap_remove_first(&merge->oldest);
	}
}

const struct ring *merge_next(struct merge *merge)
{
	if (merge->lent_size)
		consume_lent_record(merge);
	if (!merge->rings_due)
		return NULL;

	const struct ring *ring = &merge->rings[merge->oldest.items[0].run];

	merge->lent_size = ring_header(ring).size;
	return ring;
}
