#include "report/trace/analyses/analysis.h"

enum {
	BAR_WIDTH = 40,
	RANGE_COUNT = 56, /* more than any 64-bit duration needs in microseconds */
};

uint64_t inquiry_tid(const struct trace_thread *thread)
{
	return if_known(thread && thread->tid != TID_UNKNOWN, thread ? thread->tid : 0);
}

uint64_t inquiry_comm(const struct inquiry *inquiry, const struct trace_thread *thread)
{
	return thread ? findings_text(inquiry->findings,
				      timeline_thread_name(inquiry->timeline, thread))
		      : NO_VALUE;
}

uint64_t inquiry_step_time(const struct inquiry *inquiry, size_t step, size_t count)
{
	const uint64_t length = (inquiry->extent.last - inquiry->extent.first) / NS_PER_US;

	return inquiry->extent.first + length * step / count * NS_PER_US;
}

struct series_point inquiry_step_growth(const struct inquiry *inquiry, const struct series *series,
					size_t step, size_t count)
{
	struct series_point growth = series_at(series, inquiry_step_time(inquiry, step, count));

	growth.time = inquiry_step_time(inquiry, step - 1, count);
	if (step > 1) {
		const struct series_point before = series_at(series, growth.time);

		growth.values[0] -= before.values[0];
		growth.values[1] -= before.values[1];
	}
	return growth;
}

uint64_t inquiry_chart(const struct inquiry *inquiry, const int64_t *values)
{
	static const char levels[] = "_.:-=+*#";
	char chart[CHART_WIDTH + 1] = "";
	double least = 0, most = 0;

	for (size_t i = 0; i < CHART_WIDTH; i++) {
		least = MIN(least, (double)values[i]);
		most = MAX(most, (double)values[i]);
	}
	/* Only the least value gets the lowest sign, so that a little differs from nothing. */
	for (size_t i = 0; i < CHART_WIDTH; i++) {
		const double above = (double)values[i] - least;

		chart[i] =
			levels[above > 0
				       ? 1 + (size_t)(above / (most - least) * (sizeof levels - 3) +
						      0.5)
				       : 0];
	}
	return findings_text(inquiry->findings, chart);
}

struct table *inquiry_add_distributions(const struct inquiry *inquiry, const char *title,
					size_t brief_rows)
{
	static const struct column columns[] = {
		{ "name", "", COLUMN_TEXT },
		{ "from_ns", "From", COLUMN_DURATION },
		{ "below_ns", "Below", COLUMN_DURATION },
		{ "count", "Count", COLUMN_COUNT },
		{ "bar", "", COLUMN_CHART },
	};

	return findings_add_table(inquiry->findings,
				  TABLE_SHAPE("distribution", columns, brief_rows), "%s", title);
}

/* Each range is twice as wide as the one before. */
void inquiry_add_distribution(const struct inquiry *inquiry, struct table *table, const char *name,
			      const struct histogram *histogram)
{
	uint64_t counts[RANGE_COUNT] = { 0 }, largest = 1;
	unsigned first = RANGE_COUNT, last = 0;

	vector_for_each(bin, &histogram->bins) {
		const unsigned range =
			bin->floor_us ? 64 - (unsigned)__builtin_clzll(bin->floor_us) : 0;

		counts[range] += bin->count;
		largest = MAX(largest, counts[range]);
		first = MIN(first, range);
		last = MAX(last, range);
	}
	for (unsigned range = first; range <= last && range < RANGE_COUNT; range++) {
		char bar[BAR_WIDTH + 1] = "";

		memset(bar, '#', (size_t)((counts[range] * BAR_WIDTH + largest - 1) / largest));
		table_add_row(table, findings_text(inquiry->findings, name),
			      (UINT64_C(1) << range) / 2 * NS_PER_US, NS_PER_US << range,
			      counts[range], findings_text(inquiry->findings, bar));
	}
}

uint64_t latency_mean(const struct histogram *latency)
{
	return latency->count ? latency->total / latency->count : NO_VALUE;
}

uint64_t latency_percentile(const struct histogram *latency, unsigned percent)
{
	return latency->count ? histogram_percentile(latency, percent) : NO_VALUE;
}

uint64_t scaled_ratio(double part, uint64_t whole, double scale)
{
	return whole ? (uint64_t)MIN(scale * part / (double)whole + 0.5, 0x1p62) : NO_VALUE;
}
