/* Where each thread's time went, and how long it took to run after a wake-up. */
#include "report/trace/analyses/analysis.h"
#include "report/trace/timeline/syscall_names.h"

static const struct column thread_columns[] = {
	THREAD_COLUMNS,
	{ "pid", NULL, COLUMN_ID },
	{ "running_ns", "Running", COLUMN_DURATION },
	{ "runnable_ns", "Runnable", COLUMN_DURATION },
	{ "blocked_ns", "Blocked", COLUMN_DURATION },
	{ "uninterruptible_ns", "(state D)", COLUMN_DURATION, true },
	{ "unknown_ns", "Unknown", COLUMN_DURATION, true },
	{ "syscall_ns", "In syscalls", COLUMN_DURATION },
	{ "runs", "Runs", COLUMN_COUNT },
	{ "wakeups", NULL, COLUMN_COUNT },
	{ "mean_wakeup_latency_ns", NULL, COLUMN_DURATION },
	{ "max_wakeup_latency_ns", NULL, COLUMN_DURATION },
};

static const struct column latency_columns[] = {
	THREAD_COLUMNS,
	{ "wakeups", "Wake-ups", COLUMN_COUNT },
	LATENCY_COLUMNS,
};

static const struct column worst_columns[] = {
	{ "latency_ns", "Latency", COLUMN_DURATION },	   THREAD_COLUMNS,
	{ "woken_ns", "Woken at", COLUMN_TIME },	   { "cpu", "CPU", COLUMN_ID },
	{ "previous_comm", "Ran before it", COLUMN_TEXT }, { "previous_tid", "TID", COLUMN_ID },
};

static uint64_t syscall_time(const struct syscall_names *names, const struct trace_thread *thread)
{
	uint64_t sum = 0;

	vector_for_each(use, &thread->syscalls)
		sum += syscall_names_cover(names, use->key) ? use->time : 0;
	return if_known(names->timeline->kind_counts[TRACE_SYSCALL_EXIT], sum);
}

static bool add_thread(const struct analysis *analysis, const struct syscall_names *names,
		       const struct trace_thread *thread, struct table *table)
{
	const uint64_t *times = thread->times;
	const uint64_t runnable = times[THREAD_WOKEN] + times[THREAD_PREEMPTED];
	const uint64_t blocked = times[THREAD_SLEEPING] + times[THREAD_UNINTERRUPTIBLE];
	const struct histogram *latency = &thread->wakeup_latency;

	if (!thread->runs && !times[THREAD_RUNNING] && !runnable && !blocked &&
	    !times[THREAD_UNKNOWN])
		return false;
	table_add_row(table, THREAD_CELLS(analysis, thread), if_known(thread->pid, thread->pid),
		      times[THREAD_RUNNING], runnable, blocked, times[THREAD_UNINTERRUPTIBLE],
		      times[THREAD_UNKNOWN], syscall_time(names, thread), thread->runs,
		      latency->count, latency_mean(latency), latency_percentile(latency, 100));
	return true;
}

bool threads_analyse(const struct analysis *analysis, struct error *error)
{
	const struct timeline *timeline = analysis->timeline;
	struct results *results = analysis->results;
	struct table *threads =
		results_add_table(results, TABLE_SHAPE("threads", thread_columns, BRIEF_ROWS),
				  "Threads, by running time");
	struct table *latencies = results_add_table(
		results, TABLE_SHAPE("wakeup_latency", latency_columns, BRIEF_DETAIL_ROWS),
		"Wake-up latency: from being woken to running");
	struct table *worst = results_add_table(
		results, TABLE_SHAPE("worst_wakeups", worst_columns, WORST_WAKEUP_COUNT),
		"The worst wake-ups");
	CLEANUP(syscall_names_fini) struct syscall_names names;

	(void)error;
	syscall_names_init(&names, timeline);
	vector_for_each(item, &timeline->threads) {
		const struct trace_thread *thread = *item;

		if (!thread_is_real(thread) || !timeline_selects_thread(timeline, thread) ||
		    !add_thread(analysis, &names, thread, threads) || !thread->wakeup_latency.count)
			continue;
		table_add_row(latencies, THREAD_CELLS(analysis, thread),
			      thread->wakeup_latency.count, LATENCY_CELLS(&thread->wakeup_latency));
		vector_for_each(wakeup, &thread->worst_wakeups)
			table_add_row(worst, wakeup->latency, THREAD_CELLS(analysis, thread),
				      wakeup->time, wakeup->cpu,
				      analysis_comm(analysis, wakeup->previous),
				      analysis_tid(wakeup->previous));
	}
	table_sort(threads, "running_ns");
	table_sort(latencies, "max_ns");
	table_sort(worst, "latency_ns");
	table_keep_first(worst, WORST_WAKEUP_COUNT);
	return true;
}
