#include "record/perf/merge.h"

enum {
	SAMPLE_STAMP_SIZE = 64
};

void merge_init(struct merge *merge, struct ring *rings, size_t ring_count,
		const struct perf_decoder *decoder)
{
	*merge = (struct merge){ decoder, rings, ring_count,
				 xcalloc(ring_count, sizeof *merge->heap) };
	/* So that a round never waits for malloc. */
	buffer_reserve(&merge->spare, UINT16_MAX);
}

void merge_fini(struct merge *merge)
{
	free(merge->heap);
	buffer_fini(&merge->spare);
}

/* Finds the time of the lane's oldest record, or returns false if it has none. */
static bool load(struct merge *merge, struct merge_lane *lane)
{
	struct ring *ring = lane->ring;
	const size_t waiting = (size_t)(lane->head - ring->tail);

	if (!waiting)
		return false;

	const struct perf_event_header header = ring_header(ring);

	if (UNLIKELY(header.size < sizeof header || header.size % 8 || header.size > waiting)) {
		ring_consume(ring, waiting);
		return false;
	}

	const size_t size = header.type == PERF_RECORD_SAMPLE ? MIN(header.size, SAMPLE_STAMP_SIZE)
							      : header.size;

	lane->time = perf_decoder_time(merge->decoder, ring_peek(ring, size, &merge->spare), size);
	return true;
}

static void sift_down(struct merge *merge, size_t at)
{
	struct merge_lane *heap = merge->heap;
	const struct merge_lane moved = heap[at];

	for (size_t child; (child = 2 * at + 1) < merge->heap_size; at = child) {
		child += child + 1 < merge->heap_size && heap[child + 1].time < heap[child].time;
		if (moved.time <= heap[child].time)
			break;
		heap[at] = heap[child];
	}
	heap[at] = moved;
}

static bool is_due(const struct merge_lane *lane)
{
	return lane->ring->tail < lane->due;
}

void merge_begin_round(struct merge *merge)
{
	if (merge->lent_size)
		ring_consume(merge->heap[0].ring, merge->lent_size);
	merge->lent_size = 0;
	for (size_t i = 0; i < merge->ring_count; i++)
		merge->heap[i] = (struct merge_lane){ .ring = &merge->rings[i],
						      .due = ring_head(&merge->rings[i]) };
	merge->heap_size = merge->lanes_due = 0;
	for (size_t i = 0; i < merge->ring_count; i++) {
		struct merge_lane lane = merge->heap[i];

		lane.head = ring_head(lane.ring);
		if (lane.head - lane.ring->tail > lane.ring->size / 2)
			lane.ring->full_at = lane.head;
		if (load(merge, &lane)) {
			merge->heap[merge->heap_size++] = lane;
			merge->lanes_due += is_due(&lane);
		}
	}
	for (size_t i = merge->heap_size / 2; i--;)
		sift_down(merge, i);
}

static void take_back_record(struct merge *merge)
{
	struct merge_lane *lane = &merge->heap[0];

	merge->lanes_due -= is_due(lane);
	ring_consume(lane->ring, merge->lent_size);
	merge->lent_size = 0;
	if (load(merge, lane))
		merge->lanes_due += is_due(lane);
	else
		*lane = merge->heap[--merge->heap_size];
	sift_down(merge, 0);
}

const struct ring *merge_next(struct merge *merge)
{
	if (merge->lent_size)
		take_back_record(merge);
	if (!merge->lanes_due)
		return NULL;

	const struct ring *ring = merge->heap[0].ring;

	merge->lent_size = ring_header(ring).size;
	return ring;
}
