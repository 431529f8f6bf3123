/* The pages that each thread allocated and freed. A page counts for whoever was running. */
#include "report/trace/analyses/analysis.h"

#define PAGE_COLUMNS                                                                               \
	{ "allocated_pages", "Allocated", COLUMN_COUNT },                                          \
	{                                                                                          \
		"freed_pages", "Freed", COLUMN_COUNT                                               \
	}

static const struct column thread_columns[] = {
	THREAD_COLUMNS,
	PAGE_COLUMNS,
	{ "net_pages", "Net", COLUMN_COUNT },
	{ "peak_pages", "Peak", COLUMN_COUNT },
	{ "peak_bytes", "Peak size", COLUMN_BYTES },
	{ "chart", "Net over time", COLUMN_CHART },
};

static const struct column total_columns[] = {
	PAGE_COLUMNS,
	{ "net_pages", "Net", COLUMN_COUNT },
	{ "net_bytes", "Net size", COLUMN_BYTES },
	{ "chart", "Net over time", COLUMN_CHART },
};

static const struct column step_columns[] = {
	THREAD_COLUMNS,
	{ "start_ns", "From", COLUMN_TIME },
	PAGE_COLUMNS,
	{ "net_pages", "Net so far", COLUMN_COUNT },
};

static void add_steps(const struct analysis *analysis, const struct trace_thread *thread,
		      struct table *table)
{
	uint64_t net = 0;

	for (size_t step = 1; step <= TIME_STEPS; step++) {
		const struct series_point growth =
			analysis_step_growth(analysis, &thread->pages, step, TIME_STEPS);

		net += (uint64_t)pages_held(growth);
		if (growth.values[PAGES_ALLOCATED] || growth.values[PAGES_FREED])
			table_add_row(table, THREAD_CELLS(analysis, thread), growth.time,
				      growth.values[PAGES_ALLOCATED], growth.values[PAGES_FREED],
				      net);
	}
}

bool memory_analyse(const struct analysis *analysis, struct error *error)
{
	const struct timeline *timeline = analysis->timeline;
	struct results *results = analysis->results;
	struct table *threads =
		results_add_table(results, TABLE_SHAPE("threads", thread_columns, BRIEF_ROWS),
				  "Pages of %s, by the thread that was running",
				  number_format_size(timeline->page_size).text);
	struct table *totals =
		results_add_table(results, TABLE_SHAPE("total", total_columns, 1), "Together");
	struct table *steps = results_add_table(results, TABLE_SHAPE("over_time", step_columns, 0),
						"Pages over time");
	struct series_point sum = { 0 };
	int64_t sums[CHART_WIDTH] = { 0 }, values[CHART_WIDTH];

	(void)error;
	vector_for_each(item, &timeline->threads) {
		const struct trace_thread *thread = *item;
		const struct series_point last = series_last(&thread->pages);

		if (!thread->pages.points.count || !timeline_selects_thread(timeline, thread))
			continue;
		for (size_t i = 0; i < CHART_WIDTH; i++) {
			values[i] = pages_held(series_at(
				&thread->pages, analysis_step_time(analysis, i + 1, CHART_WIDTH)));
			sums[i] += values[i];
		}
		sum.values[PAGES_ALLOCATED] += last.values[PAGES_ALLOCATED];
		sum.values[PAGES_FREED] += last.values[PAGES_FREED];
		table_add_row(threads, THREAD_CELLS(analysis, thread), last.values[PAGES_ALLOCATED],
			      last.values[PAGES_FREED], (uint64_t)pages_held(last),
			      (uint64_t)thread->peak_pages,
			      (uint64_t)thread->peak_pages * timeline->page_size,
			      analysis_chart(analysis, values));
		if (analysis->is_complete)
			add_steps(analysis, thread, steps);
	}
	table_sort(threads, "allocated_pages");
	table_add_row(totals, sum.values[PAGES_ALLOCATED], sum.values[PAGES_FREED],
		      (uint64_t)pages_held(sum), (uint64_t)pages_held(sum) * timeline->page_size,
		      analysis_chart(analysis, sums));
	return true;
}
