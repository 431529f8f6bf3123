#include "report/trace/timeline/histogram.h"

enum {
	PRECISION_BITS = 7
};

void histogram_fini(struct histogram *histogram)
{
	vector_fini(&histogram->bins);
}

static unsigned dropped_bits(uint64_t microseconds)
{
	const unsigned bits = 64 - (unsigned)__builtin_clzll(microseconds | 1);

	return bits > PRECISION_BITS ? bits - PRECISION_BITS : 0;
}

static void add_to_bin(struct histogram *histogram, struct histogram_bin bin)
{
	struct histogram_bin *bins = histogram->bins.items;
	size_t low = 0;

	/* Without a branch, which would go either way as often. */
	for (size_t left = histogram->bins.count; left > 1; left -= left / 2)
		low += bins[low + left / 2].floor_us <= bin.floor_us ? left / 2 : 0;
	if (histogram->bins.count && bins[low].floor_us == bin.floor_us) {
		bins[low].count += bin.count;
		return;
	}
	low += histogram->bins.count && bins[low].floor_us < bin.floor_us;
	vector_push(&histogram->bins, bin);
	memmove(histogram->bins.items + low + 1, histogram->bins.items + low,
		(histogram->bins.count - 1 - low) * sizeof bin);
	histogram->bins.items[low] = bin;
}

void histogram_add_many(struct histogram *histogram, uint64_t duration, uint64_t count)
{
	const uint64_t microseconds = duration / NS_PER_US;
	const unsigned dropped = dropped_bits(microseconds);

	histogram->least = histogram->count ? MIN(histogram->least, duration) : duration;
	histogram->most = MAX(histogram->most, duration);
	histogram->count += count;
	histogram->total += duration * count;
	add_to_bin(histogram, (struct histogram_bin){ microseconds >> dropped << dropped, count });
}

void histogram_add(struct histogram *histogram, uint64_t duration)
{
	histogram_add_many(histogram, duration, 1);
}

void histogram_merge(struct histogram *sum, const struct histogram *part)
{
	if (!part->count)
		return;
	sum->least = sum->count ? MIN(sum->least, part->least) : part->least;
	sum->most = MAX(sum->most, part->most);
	sum->count += part->count;
	sum->total += part->total;
	vector_for_each(bin, &part->bins)
		add_to_bin(sum, *bin);
}

uint64_t histogram_percentile(const struct histogram *histogram, unsigned percent)
{
	const uint64_t rank = (histogram->count * percent + 99) / 100;
	const struct histogram_bin *bin = histogram->bins.items;

	if (rank >= histogram->count)
		return histogram->most;
	for (uint64_t passed = bin->count; passed < rank; passed += bin->count)
		bin++;

	const uint64_t half_width = (UINT64_C(1) << dropped_bits(bin->floor_us)) / 2;

	return MIN(MAX((bin->floor_us + half_width) * NS_PER_US, histogram->least),
		   histogram->most);
}
