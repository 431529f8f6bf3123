#include "report/trace/timeline/series.h"

enum {
	POINT_LIMIT = 2048
};

void series_fini(struct series *series)
{
	vector_fini(&series->points);
}

static void put(struct series *series, struct series_point point)
{
	if (series->points.count && vector_last(&series->points).time >> series->grain_bits ==
					    point.time >> series->grain_bits)
		series->points.count--;
	vector_push(&series->points, point);
}

void series_set(struct series *series, struct series_point point)
{
	put(series, point);
	while (UNLIKELY(series->points.count >= POINT_LIMIT)) {
		series->grain_bits++;
		series->points.count = 0;
		for (size_t i = 0; i < POINT_LIMIT; i++)
			put(series, series->points.items[i]);
	}
}

void series_add(struct series *series, uint64_t time, unsigned which, uint64_t amount)
{
	struct series_point point = series_last(series);

	point.time = time;
	point.values[which] += amount;
	series_set(series, point);
}

struct series_point series_at(const struct series *series, uint64_t time)
{
	size_t low = 0, high = series->points.count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (series->points.items[middle].time <= time)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? series->points.items[low - 1] : (struct series_point){ 0 };
}
