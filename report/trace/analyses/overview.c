/* A trace at a glance: its size, its events and its busiest threads. */
#include "report/trace/analyses/analysis.h"

enum {
	THREADS_SHOWN = 5
};

static const struct column event_columns[] = {
	{ "count", "Count", COLUMN_COUNT },
	{ "name", "Event", COLUMN_TEXT },
};

static const struct column thread_columns[] = {
	{ "running_ns", "Running", COLUMN_DURATION },
	{ "cpu_percent", "Of a CPU", COLUMN_PERCENT },
	THREAD_COLUMNS,
};

void trace_write_event_counts(const struct timeline *timeline, struct json *json)
{
	for (string_id name = 0; timeline && name < timeline->event_counts.count; name++)
		if (timeline->event_counts.items[name])
			json_unsigned(json, catalog_text(timeline->catalog, name),
				      timeline->event_counts.items[name]);
}

static void add_events(const struct analysis *analysis)
{
	const struct timeline *timeline = analysis->timeline;
	struct table *table = results_add_table(
		analysis->results, TABLE_SHAPE("events", event_columns, BRIEF_DETAIL_ROWS),
		"Events");

	for (string_id name = 0; name < timeline->event_counts.count; name++) {
		const uint64_t count = timeline->event_counts.items[name];

		if (count)
			table_add_row(table, count,
				      results_text(analysis->results,
						   catalog_text(timeline->catalog, name)));
	}
	table_sort(table, "count");
}

static void add_threads(const struct analysis *analysis)
{
	const struct timeline *timeline = analysis->timeline;
	struct table *table = results_add_table(
		analysis->results, TABLE_SHAPE("threads", thread_columns, THREADS_SHOWN),
		"The busiest threads");

	vector_for_each(thread, &timeline->threads) {
		const uint64_t running = (*thread)->times[THREAD_RUNNING];

		if (!thread_is_real(*thread) || !timeline_selects_thread(timeline, *thread))
			continue;
		if (running && timeline->kind_counts[TRACE_SWITCH])
			table_add_row(table, running,
				      percent_cell(running, analysis_duration(analysis)),
				      THREAD_CELLS(analysis, *thread));
	}
	table_sort(table, "running_ns");
	table_keep_first(table, THREADS_SHOWN);
}

static const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

char *overview_size(const struct timeline *timeline)
{
	uint64_t events = 0, threads = 0, cpus = 0;

	vector_for_each(count, &timeline->event_counts)
		events += *count;
	vector_for_each(thread, &timeline->threads)
		threads += thread_is_real(*thread) && timeline_selects_thread(timeline, *thread);
	vector_for_each(cpu, &timeline->cpus)
		cpus += *cpu && (*cpu)->has_events && (*cpu)->is_selected;
	/* A function graph may show calls and never say whose they are. */
	threads += !threads && events;
	return xasprintf("Trace: %s event%s, %s thread%s, %s CPU%s",
			 number_format_count(events).text, plural(events),
			 number_format_count(threads).text, plural(threads),
			 number_format_count(cpus).text, plural(cpus));
}

void overview_describe(const struct analysis *analysis)
{
	const struct timeline *timeline = analysis->timeline;
	AUTO_FREE char *size = overview_size(timeline);

	results_note(analysis->results, "%s", size);
	if (timeline->host && timeline->kernel && timeline->arch)
		results_note(analysis->results, "Machine: %s, Linux %s, %s", timeline->host,
			     timeline->kernel, timeline->arch);
	if (timeline->continued_note)
		results_note(analysis->results, "%s", timeline->continued_note);
	add_events(analysis);
	add_threads(analysis);
}
