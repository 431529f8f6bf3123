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
}

size_t order_size(const struct order *order)
{
	return order->held.size - order->taken_size +
	       2 * order->runs.count * sizeof(struct order_run);
}

static int compare_positions(const void *left, const void *right)
{
	return COMPARE(((const struct order_run *)left)->position,
		       ((const struct order_run *)right)->position);
}

/* Moving waits until a third is free, so that each byte is moved only a few times. */
static void reclaim(struct order *order)
{
	uint32_t size = 0;

	if (order->taken_size < order->held.size / 3)
		return;
	vector_sort(&order->runs, compare_positions);
	vector_for_each(run, &order->runs) {
		const uint32_t length = run->end - run->position;

		memmove(order->held.bytes + size, order->held.bytes + run->position, length);
		run->position = size;
		run->end = size += length;
	}
	order->held.size = size;
	order->taken_size = 0;
}

void order_add(struct order *order, uint64_t time, struct cursor record, struct perf_gap gap)
{
	const struct label label = { time, (uint32_t)cursor_left(&record) - gap.size, gap };

	if (order->merging)
		reclaim(order);
	if (order->merging || !order->runs.count || time < order->last_time)
		vector_push(&order->runs, (struct order_run){ time, (uint32_t)order->held.size });
	order->merging = false;
	order->last_time = time;
	buffer_append(&order->held, &label, sizeof label);
	buffer_append(&order->held, record.at, gap.offset);
	buffer_append(&order->held, record.at + gap.offset + gap.size, label.size - gap.offset);
	vector_last(&order->runs).end = (uint32_t)order->held.size;
}

/* Records of one time keep the order of the file. */
static bool is_before(const struct order_run *left, const struct order_run *right)
{
	return left->time != right->time ? left->time < right->time
					 : left->position < right->position;
}

static void sift_down(struct order *order, size_t index)
{
	struct order_run *runs = order->runs.items;
	const struct order_run run = runs[index];

	for (size_t child; (child = 2 * index + 1) < order->runs.count; index = child) {
		child += child + 1 < order->runs.count && is_before(&runs[child + 1], &runs[child]);
		if (!is_before(&runs[child], &run))
			break;
		runs[index] = runs[child];
	}
	runs[index] = run;
}

static struct label label_at(const struct order *order, uint32_t position)
{
	struct label label;

	memcpy(&label, order->held.bytes + position, sizeof label);
	return label;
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
	for (size_t i = order->merging ? 0 : order->runs.count / 2; i--;)
		sift_down(order, i);
	order->merging = true;
	if (!order->runs.count || order->runs.items[0].time > limit)
		return false;

	struct order_run *run = &order->runs.items[0];
	const struct label label = label_at(order, run->position);
	const uint32_t size = (uint32_t)sizeof label + label.size;

	*record = restore(order, order->held.bytes + run->position + sizeof label, label);
	order->taken_size += size;
	run->position += size;
	if (run->position < run->end)
		run->time = label_at(order, run->position).time;
	else
		*run = order->runs.items[--order->runs.count];
	sift_down(order, 0);
	return true;
}
