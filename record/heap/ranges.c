#include "record/heap/ranges.h"

#include <unistd.h>

static struct mapped_range whole_pages(struct heap_range range, uint64_t block)
{
	const uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE);
	const uint64_t end = range.start + (range.length + page - 1) / page * page;

	/* The kernel refuses such a range. */
	if (range.start % page || end < range.start)
		return (struct mapped_range){ 0 };
	return (struct mapped_range){ .start = range.start, .end = end, .block = block };
}

static void insert(mapped_ranges *ranges, size_t index, struct mapped_range range)
{
	vector_push(ranges, range);
	memmove(&ranges->items[index + 1], &ranges->items[index],
		(ranges->count - 1 - index) * sizeof range);
	ranges->items[index] = range;
}

/* Returns the index of the first range from the address on, after cutting one that spans it. */
static size_t split_at(mapped_ranges *ranges, uint64_t address)
{
	size_t low = 0;

	for (size_t high = ranges->count; low < high;) {
		const size_t middle = low + (high - low) / 2;

		if (ranges->items[middle].end <= address)
			low = middle + 1;
		else
			high = middle;
	}
	if (low == ranges->count || ranges->items[low].start >= address)
		return low;
	insert(ranges, low, ranges->items[low]);
	ranges->items[low].end = ranges->items[low + 1].start = address;
	return low + 1;
}

/* Returns the bytes that were in use. */
static uint64_t release(mapped_ranges *ranges, struct mapped_range gone, struct task task,
			struct event_queue *queue)
{
	const size_t first = split_at(ranges, gone.start), end = split_at(ranges, gone.end);
	uint64_t used = 0;

	for (size_t i = first; i < end; i++) {
		const struct mapped_range *range = &ranges->items[i];

		if (!range->block)
			continue;
		used += range->end - range->start;
		event_queue_add(queue, EVENT_HEAP, task)->heap =
			(struct heap_change){ .kind = HEAP_RELEASE,
					      .block = range->block,
					      .bytes = range->end - range->start };
	}
	if (first < end)
		memmove(&ranges->items[first], &ranges->items[end],
			(ranges->count - end) * sizeof *ranges->items);
	ranges->count -= end - first;
	return used;
}

static uint64_t commit(mapped_ranges *ranges, struct mapped_range usable)
{
	const size_t first = split_at(ranges, usable.start), end = split_at(ranges, usable.end);
	uint64_t gained = 0;

	for (size_t i = first; i < end; i++)
		if (!ranges->items[i].block) {
			ranges->items[i].block = usable.block;
			gained += ranges->items[i].end - ranges->items[i].start;
		}
	return gained;
}

uint64_t mapped_ranges_apply(mapped_ranges *ranges, const struct heap_call *call, struct task task,
			     struct event_queue *queue)
{
	const enum heap_record_kind kind = call->record.kind;
	const struct mapped_range range = whole_pages(call->range, call->record.block);

	if (range.start == range.end)
		return 0;
	if (kind == HEAP_RECORD_COMMIT)
		return commit(ranges, range);

	const bool is_anonymous = kind == HEAP_RECORD_REMAP
					  ? release(ranges, whole_pages(call->old, 0), task, queue)
					  : kind != HEAP_RECORD_UNMAP;

	release(ranges, range, task, queue);
	if (!is_anonymous)
		return 0;
	insert(ranges, split_at(ranges, range.start), range);
	return range.block ? range.end - range.start : 0;
}
