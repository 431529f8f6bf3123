/* Where each thread's time went, from a recording with --off-cpu and no trace. */
#include "report/trace/analyses/analysis.h"

static const struct column thread_columns[] = {
	THREAD_COLUMNS,
	{ "pid", NULL, COLUMN_ID },
	{ "running_ns", "Running", COLUMN_DURATION },
	{ "runnable_ns", "Runnable", COLUMN_DURATION },
	{ "blocked_ns", "Blocked", COLUMN_DURATION },
	{ "waits", "Waits", COLUMN_COUNT },
	LATENCY_COLUMNS,
};

static bool is_selected(const struct timeline *timeline, const struct task *task)
{
	return timeline_selects_thread(
		timeline,
		&(struct trace_thread){ .tid = task->tid, .pid = task->pid, .comm = task->comm });
}

bool waiting_threads_analyse(const struct analysis *analysis, struct error *error)
{
	const struct timeline *timeline = analysis->timeline;
	struct results *results = analysis->results;
	struct table *table =
		results_add_table(results, TABLE_SHAPE("threads", thread_columns, BRIEF_ROWS),
				  "Threads, by running time, and the lengths of their waits");

	(void)error;
	results_note(results, "Running time is sampled. Blocked time can include the wait for a "
			      "CPU after a wake-up; cgrec --trace sched tells them apart.");
	if (timeline->lives.has_sampled_waits)
		results_note(results, "The number of waits below 1 ms is an estimate; record as "
				      "root to count each, with --no-runtimes for an interpreter.");
	vector_for_each(thread, &timeline->lives.threads)
		if (is_selected(timeline, &thread->task))
			table_add_row(table, thread->task.tid,
				      results_text(results, catalog_text(timeline->catalog,
									 thread->task.comm)),
				      thread->task.pid, thread->running, thread->runnable,
				      thread->blocked,
				      if_known(thread->waits.count, thread->waits.count),
				      LATENCY_CELLS(&thread->waits));
	table_sort(table, "running_ns");
	return true;
}
