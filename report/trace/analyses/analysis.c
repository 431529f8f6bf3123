#include "report/trace/analyses/analysis.h"

enum {
	BAR_WIDTH = 40,
	RANGE_COUNT = 56, /* more than any 64-bit duration needs in microseconds */
};

uint64_t analysis_tid(const struct trace_thread *thread)
{
	return if_known(thread && thread->tid != TID_UNKNOWN, thread ? thread->tid : 0);
}

uint64_t analysis_comm(const struct analysis *analysis, const struct trace_thread *thread)
{
	return thread ? results_text(analysis->results,
				     timeline_thread_name(analysis->timeline, thread))
		      : NO_VALUE;
}

uint64_t analysis_step_time(const struct analysis *analysis, size_t step, size_t count)
{
	const uint64_t length = (analysis->extent.last - analysis->extent.first) / NS_PER_US;

	return analysis->extent.first + length * step / count * NS_PER_US;
}

struct series_point analysis_step_growth(const struct analysis *analysis,
					 const struct series *series, size_t step, size_t count)
{
	struct series_point growth = series_at(series, analysis_step_time(analysis, step, count));

	growth.time = analysis_step_time(analysis, step - 1, count);
	if (step > 1) {
		const struct series_point before = series_at(series, growth.time);

		growth.values[0] -= before.values[0];
		growth.values[1] -= before.values[1];
	}
	return growth;
}

uint64_t analysis_chart(const struct analysis *analysis, const int64_t *values)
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
	return results_text(analysis->results, chart);
}

struct table *analysis_add_distributions(const struct analysis *analysis, const char *title,
					 size_t brief_rows)
{
	static const struct column columns[] = {
		{ "name", "", COLUMN_TEXT },
		{ "from_ns", "From", COLUMN_DURATION },
		{ "below_ns", "Below", COLUMN_DURATION },
		{ "count", "Count", COLUMN_COUNT },
		{ "bar", "", COLUMN_CHART },
	};

	return results_add_table(analysis->results,
				 TABLE_SHAPE("distribution", columns, brief_rows), "%s", title);
}

/* Each range is twice as wide as the one before. */
void analysis_add_distribution(const struct analysis *analysis, struct table *table,
			       const char *name, const struct histogram *histogram)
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
		table_add_row(table, results_text(analysis->results, name),
			      (UINT64_C(1) << range) / 2 * NS_PER_US, NS_PER_US << range,
			      counts[range], results_text(analysis->results, bar));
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
