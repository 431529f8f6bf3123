/* One run of an analysis over a finished timeline, and what the analyses share. */
#pragma once

#include "report/trace/timeline/timeline.h"

enum {
	BRIEF_ROWS = 20,
	BRIEF_DETAIL_ROWS = 10,
	CHART_WIDTH = 32,
	TIME_STEPS = 50, /* of a table over time */
};

struct analysis {
	const struct timeline *timeline;
	struct results *results;
	struct number_range extent;
	bool is_complete; /* wants even the rows that a person sees only on request */
};

/* The two columns that name a thread, and their cells. */
#define THREAD_COLUMNS                                                                             \
	{ "tid", "TID", COLUMN_ID },                                                               \
	{                                                                                          \
		"comm", "Command", COLUMN_TEXT                                                     \
	}
#define THREAD_CELLS(analysis, thread) analysis_tid(thread), analysis_comm(analysis, thread)

/* The same for a distribution of durations. */
#define LATENCY_COLUMNS                                                                            \
	{ "mean_ns", "Mean", COLUMN_DURATION }, { "min_ns", NULL, COLUMN_DURATION },               \
		{ "median_ns", "Median", COLUMN_DURATION }, { "p90_ns", NULL, COLUMN_DURATION },   \
		{ "p99_ns", "99%", COLUMN_DURATION },                                              \
	{                                                                                          \
		"max_ns", "Worst", COLUMN_DURATION                                                 \
	}
#define LATENCY_CELLS(latency)                                                                     \
	latency_mean(latency), if_known((latency)->count, (latency)->least),                       \
		latency_percentile(latency, 50), latency_percentile(latency, 90),                  \
		latency_percentile(latency, 99), latency_percentile(latency, 100)

static inline uint64_t if_known(uint64_t is_known, uint64_t value)
{
	return is_known ? value : NO_VALUE;
}

static inline uint64_t analysis_duration(const struct analysis *analysis)
{
	return timeline_overlap(analysis->timeline, analysis->extent.first, analysis->extent.last);
}

uint64_t analysis_tid(const struct trace_thread *thread);
uint64_t analysis_comm(const struct analysis *analysis, const struct trace_thread *thread);

/* The end of one of `count` equal steps, from 1; step 0 gives the start. */
uint64_t analysis_step_time(const struct analysis *analysis, size_t step, size_t count);

/* How a series' totals grew in that step. */
struct series_point analysis_step_growth(const struct analysis *analysis,
					 const struct series *series, size_t step, size_t count);

/* A cell that draws CHART_WIDTH values. */
uint64_t analysis_chart(const struct analysis *analysis, const int64_t *values);

/* The columns of a table of distributions: a name, a range, and how many fell in it. */
struct table *analysis_add_distributions(const struct analysis *analysis, const char *title,
					 size_t brief_rows);
void analysis_add_distribution(const struct analysis *analysis, struct table *table,
			       const char *name, const struct histogram *histogram);

uint64_t latency_mean(const struct histogram *latency);
uint64_t latency_percentile(const struct histogram *latency, unsigned percent);

/* `scale * part / whole`, or no value. */
uint64_t scaled_ratio(double part, uint64_t whole, double scale);

static inline uint64_t percent_cell(uint64_t part, uint64_t whole)
{
	return scaled_ratio((double)part, whole, 100 * 100);
}

/* One line on how many events, threads and CPUs there are; the caller frees it. */
char *overview_size(const struct timeline *timeline);

/* The overview, but for its list of analyses. */
void overview_describe(const struct analysis *analysis);

/* The analyses. Each has the events that it cannot do without. */
bool threads_analyse(const struct analysis *analysis, struct error *error);
bool cpus_analyse(const struct analysis *analysis, struct error *error);
bool syscalls_analyse(const struct analysis *analysis, struct error *error);
bool io_analyse(const struct analysis *analysis, struct error *error);
bool memory_analyse(const struct analysis *analysis, struct error *error);
bool critical_path_analyse(const struct analysis *analysis, struct error *error);

/* These two read the timeline's lives, and need no trace. */
bool processes_analyse(const struct analysis *analysis, struct error *error);
bool waiting_threads_analyse(const struct analysis *analysis, struct error *error);
