/* System calls by name: how many, how many failed, and how long they took. */
#include "report/trace/analyses/analysis.h"
#include "report/trace/timeline/syscall_names.h"

static const struct column call_columns[] = {
	{ "name", "System call", COLUMN_TEXT },
	{ "calls", "Calls", COLUMN_COUNT },
	{ "errors", "Errors", COLUMN_COUNT },
	{ "total_ns", "Total", COLUMN_DURATION },
	LATENCY_COLUMNS,
};

static const struct column thread_columns[] = {
	THREAD_COLUMNS,
	{ "name", "System call", COLUMN_TEXT },
	{ "calls", "Calls", COLUMN_COUNT },
	{ "errors", "Errors", COLUMN_COUNT },
	{ "total_ns", "Total", COLUMN_DURATION },
	{ "max_ns", "Worst", COLUMN_DURATION },
};

struct call_sums {
	VECTOR(struct syscall_use) uses;
	struct map index;
	struct histogram all;
};

static void call_sums_fini(struct call_sums *sums)
{
	vector_for_each(use, &sums->uses)
		histogram_fini(&use->latency);
	vector_fini(&sums->uses);
	map_fini(&sums->index);
	histogram_fini(&sums->all);
}

static void add_use(struct call_sums *sums, const struct syscall_use *use)
{
	if (!map_get(&sums->index, use->key)) {
		vector_push(&sums->uses, (struct syscall_use){ use->key });
		map_set(&sums->index, use->key, sums->uses.count);
	}

	struct syscall_use *sum = &sums->uses.items[map_get(&sums->index, use->key) - 1];

	sum->entries += use->entries;
	sum->exits += use->exits;
	sum->errors += use->errors;
	sum->paired_time += use->paired_time;
	histogram_merge(&sum->latency, &use->latency);
	histogram_merge(&sums->all, &use->latency);
}

static uint64_t count_calls(const struct timeline *timeline, const struct syscall_use *use)
{
	return timeline->kind_counts[TRACE_SYSCALL_ENTRY] ? use->entries : use->exits;
}

#define CALL_CELLS(analysis, names, use)                                                           \
	results_text((analysis)->results, syscall_names_find(names, (use)->key)),                  \
		count_calls((analysis)->timeline, use),                                            \
		if_known((analysis)->timeline->kind_counts[TRACE_SYSCALL_EXIT], (use)->errors),    \
		if_known((use)->latency.count || (use)->paired_time, (use)->paired_time)

bool syscalls_analyse(const struct analysis *analysis, struct error *error)
{
	const struct timeline *timeline = analysis->timeline;
	struct results *results = analysis->results;
	struct table *calls =
		results_add_table(results, TABLE_SHAPE("syscalls", call_columns, BRIEF_ROWS),
				  "System calls, by total time");
	struct table *threads = results_add_table(
		results, TABLE_SHAPE("threads", thread_columns, BRIEF_DETAIL_ROWS), "By thread");
	struct table *distribution =
		analysis_add_distributions(analysis, "How long calls took", SIZE_MAX);
	CLEANUP(syscall_names_fini) struct syscall_names names;
	CLEANUP(call_sums_fini) struct call_sums sums = { 0 };

	(void)error;
	syscall_names_init(&names, timeline);
	results->names_syscalls = true;

	vector_for_each(thread, &timeline->threads) {
		if (!timeline_selects_thread(timeline, *thread))
			continue;
		vector_for_each(use, &(*thread)->syscalls) {
			if (!syscall_names_cover(&names, use->key) ||
			    !(count_calls(timeline, use) || use->errors || use->latency.count ||
			      use->paired_time))
				continue;
			add_use(&sums, use);
			table_add_row(threads, THREAD_CELLS(analysis, *thread),
				      CALL_CELLS(analysis, &names, use),
				      latency_percentile(&use->latency, 100));
		}
	}
	analysis_add_distribution(analysis, distribution, "all", &sums.all);
	vector_for_each(use, &sums.uses) {
		table_add_row(calls, CALL_CELLS(analysis, &names, use),
			      LATENCY_CELLS(&use->latency));
		if (analysis->is_complete)
			analysis_add_distribution(analysis, distribution,
						  syscall_names_find(&names, use->key),
						  &use->latency);
	}
	table_sort(calls, "calls");
	table_sort(calls, "total_ns");
	table_sort(threads, "total_ns");
	return true;
}
