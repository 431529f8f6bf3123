#include "import/perf/order.h"

/* What stands before each record in `held`. */
struct label {
	uint64_t time;
	uint32_t size; /* without the gap */
	struct perf_gap gap;
};

void order_fini(struct order *order)
{
	buffer_fini(&order->held);
	buffer_fini(&order->whole);
	vector_fini(&order->runs);
	vector_fini(&order->oldest);
}

size_t order_size(const struct order *order)
{
	const size_t run_size = sizeof(struct order_run) + sizeof(struct heap_entry);

	/* A vector may have twice the room that it uses. */
	return order->held.size - order->taken_size + 2 * order->oldest.count * run_size;
}

static struct label label_at(const struct order *order, uint32_t position)
{
	struct label label;

	memcpy(&label, order->held.bytes + position, sizeof label);
	return label;
}

/* Drops the records that were given, and the runs that have no others. */
static void compact(struct order *order)
{
	uint32_t size = 0;

	order->oldest.count = 0;
	vector_for_each(run, &order->runs) {
		const uint32_t length = run->end - run->position;
		const size_t index = order->oldest.count;

		if (!length)
			continue;
		memmove(order->held.bytes + size, order->held.bytes + run->position, length);
		time_heap_add(&order->oldest, label_at(order, size).time, index);
		order->runs.items[index] =
			(struct order_run){ .position = size, .end = size + length };
		size += length;
	}
	order->runs.count = order->oldest.count;
	order->held.size = size;
	order->taken_size = 0;
}

void order_add(struct order *order, uint64_t time, struct cursor record, struct perf_gap gap)
{
	const struct label label = { time, (uint32_t)cursor_left(&record) - gap.size, gap };
	const bool is_first = !order->is_adding;

	/* Waiting until a third is free moves each byte only a few times. */
	if (is_first && order->taken_size >= order->held.size / 3)
		compact(order);
	if (is_first || time < order->last_time) {
		time_heap_add(&order->oldest, time, order->runs.count);
		vector_push(&order->runs,
			    (struct order_run){ .position = (uint32_t)order->held.size });
	}
	order->is_adding = true;
	order->last_time = time;
	buffer_append(&order->held, &label, sizeof label);
	buffer_append(&order->held, record.at, gap.offset);
	buffer_append(&order->held, record.at + gap.offset + gap.size, label.size - gap.offset);
	vector_last(&order->runs).end = (uint32_t)order->held.size;
}

static struct cursor restore(struct order *order, const uint8_t *bytes, struct label label)
{
	const struct perf_gap gap = label.gap;

	if (!gap.size)
		return cursor_over(bytes, label.size);

	uint8_t *whole = buffer_reserve(&order->whole, label.size + gap.size);

	memcpy(whole, bytes, gap.offset);
	memcpy(whole + gap.offset + gap.size, bytes + gap.offset, label.size - gap.offset);
	return cursor_over(whole, label.size + gap.size);
}

bool order_take(struct order *order, uint64_t limit, struct cursor *record)
{
	order->is_adding = false;
	if (!order->oldest.count || order->oldest.items[0].time > limit)
		return false;

	struct order_run *run = &order->runs.items[order->oldest.items[0].run];
	const struct label label = label_at(order, run->position);
	const uint32_t size = (uint32_t)sizeof label + label.size;

	*record = restore(order, order->held.bytes + run->position + sizeof label, label);
	order->taken_size += size;
	run->position += size;
	if (run->position < run->end)
		time_heap_advance_first(&order->oldest, label_at(order, run->position).time);
	else
		time_heap_remove_first(&order->oldest);
	return true;
}
