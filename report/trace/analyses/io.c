/* What each thread read and wrote, and how each disk coped. */
#include "report/trace/analyses/analysis.h"
#include "report/trace/timeline/syscall_names.h"

static const struct column thread_columns[] = {
	THREAD_COLUMNS,
	{ "read_bytes", "Read by calls", COLUMN_BYTES },
	{ "written_bytes", "Written by calls", COLUMN_BYTES },
	{ "disk_read_bytes", "Read from disks", COLUMN_BYTES },
	{ "disk_written_bytes", "Written to disks", COLUMN_BYTES },
	{ "total_bytes", NULL, COLUMN_BYTES },
};

static const struct column disk_columns[] = {
	{ "disk", "Disk", COLUMN_TEXT },
	{ "reads", "Reads", COLUMN_COUNT },
	{ "writes", "Writes", COLUMN_COUNT },
	{ "others", "Others", COLUMN_COUNT, true },
	{ "read_bytes", "Read", COLUMN_BYTES },
	{ "written_bytes", "Written", COLUMN_BYTES },
	{ "bytes_per_second", "A second", COLUMN_BYTES },
	{ "chart", "Over time", COLUMN_CHART },
};

static const struct column queue_columns[] = {
	{ "disk", "Disk", COLUMN_TEXT },
	{ "busy_percent", "Busy", COLUMN_PERCENT },
	{ "mean_depth", "Mean depth", COLUMN_DECIMAL },
	{ "max_depth", "Deepest", COLUMN_COUNT },
	{ "mean_queued_ns", "Queued first", COLUMN_DURATION },
	LATENCY_COLUMNS,
};

static const struct column step_columns[] = {
	{ "disk", "Disk", COLUMN_TEXT },
	{ "start_ns", "From", COLUMN_TIME },
	{ "read_bytes", "Read", COLUMN_BYTES },
	{ "written_bytes", "Written", COLUMN_BYTES },
};

struct disk_tables {
	struct table *disks, *queues, *distribution, *steps;
};

/* The calls whose result is a number of bytes. Those that copy both read and write. */
static bool moves_bytes(const char *call, enum direction direction)
{
	static const char *const lists[] = {
		[DIRECTION_READ] = " read pread64 readv preadv preadv2 recv recvfrom recvmsg",
		[DIRECTION_WRITE] = " write pwrite64 writev pwritev pwritev2 send sendto sendmsg",
	};
	AUTO_FREE char *word = xasprintf(" %s ", call);
	AUTO_FREE char *list =
		xasprintf("%s sendfile sendfile64 splice copy_file_range ", lists[direction]);

	return strstr(list, word) != NULL;
}

static void add_thread(const struct analysis *analysis, struct syscall_names *names,
		       const struct trace_thread *thread, struct table *table)
{
	const uint64_t *counts = analysis->timeline->kind_counts, *disk = thread->disk_bytes;
	uint64_t bytes[DIRECTION_OTHER] = { 0 };

	vector_for_each(use, &thread->syscalls)
		for (enum direction direction = 0; direction < DIRECTION_OTHER; direction++)
			if (use->results && syscall_names_cover(names, use->key) &&
			    moves_bytes(syscall_names_find(names, use->key), direction))
				bytes[direction] += use->results;

	/* The same bytes often pass both ways of counting. */
	const uint64_t total = MAX(bytes[DIRECTION_READ], disk[DIRECTION_READ]) +
			       MAX(bytes[DIRECTION_WRITE], disk[DIRECTION_WRITE]);

	if (total)
		table_add_row(table, THREAD_CELLS(analysis, thread),
			      if_known(counts[TRACE_SYSCALL_EXIT], bytes[DIRECTION_READ]),
			      if_known(counts[TRACE_SYSCALL_EXIT], bytes[DIRECTION_WRITE]),
			      if_known(counts[TRACE_BLOCK_ISSUE], disk[DIRECTION_READ]),
			      if_known(counts[TRACE_BLOCK_ISSUE], disk[DIRECTION_WRITE]), total);
}

static uint64_t chart_throughput(const struct analysis *analysis, const struct disk *disk)
{
	int64_t values[CHART_WIDTH];

	for (size_t i = 0; i < CHART_WIDTH; i++) {
		const struct series_point growth =
			analysis_step_growth(analysis, &disk->bytes, i + 1, CHART_WIDTH);

		values[i] =
			(int64_t)(growth.values[DIRECTION_READ] + growth.values[DIRECTION_WRITE]);
	}
	return analysis_chart(analysis, values);
}

static void add_disk(const struct analysis *analysis, const struct disk *disk,
		     const struct disk_tables *tables)
{
	const struct number_text device = disk_name(disk);
	const uint64_t name = results_text(analysis->results, device.text);
	const uint64_t duration = analysis_duration(analysis);
	const struct series_point bytes = series_last(&disk->bytes);
	const uint64_t read = bytes.values[DIRECTION_READ], written = bytes.values[DIRECTION_WRITE];

	table_add_row(tables->disks, name, disk->requests[DIRECTION_READ],
		      disk->requests[DIRECTION_WRITE], disk->requests[DIRECTION_OTHER], read,
		      written, scaled_ratio((double)(read + written), duration, NS_PER_SECOND),
		      chart_throughput(analysis, disk));
	if (analysis->timeline->kind_counts[TRACE_BLOCK_ISSUE])
		table_add_row(tables->queues, name, percent_cell(disk->busy_time, duration),
			      scaled_ratio(disk->depth_time, duration, 100), disk->deepest,
			      latency_mean(&disk->queueing), LATENCY_CELLS(&disk->latency));
	if (!analysis->is_complete)
		return;
	analysis_add_distribution(analysis, tables->distribution, device.text, &disk->latency);
	for (size_t step = 1; step <= TIME_STEPS; step++) {
		const struct series_point growth =
			analysis_step_growth(analysis, &disk->bytes, step, TIME_STEPS);

		table_add_row(tables->steps, name, growth.time, growth.values[DIRECTION_READ],
			      growth.values[DIRECTION_WRITE]);
	}
}

bool io_analyse(const struct analysis *analysis, struct error *error)
{
	const struct timeline *timeline = analysis->timeline;
	struct results *results = analysis->results;
	struct table *threads =
		results_add_table(results, TABLE_SHAPE("threads", thread_columns, BRIEF_ROWS),
				  "Threads (calls also count pipes, sockets and the page cache)");
	struct disk_tables tables;
	CLEANUP(syscall_names_fini) struct syscall_names names;

	(void)error;
	tables.disks =
		results_add_table(results, TABLE_SHAPE("disks", disk_columns, BRIEF_ROWS), "Disks");
	tables.queues =
		results_add_table(results, TABLE_SHAPE("queues", queue_columns, BRIEF_ROWS),
				  "Requests in flight, and their latency from issue to completion");
	tables.distribution = analysis_add_distributions(analysis, "How long requests took", 0);
	tables.steps = results_add_table(results, TABLE_SHAPE("over_time", step_columns, 0),
					 "Disks over time");
	syscall_names_init(&names, timeline);
	results->names_syscalls = true;

	vector_for_each(thread, &timeline->threads)
		if (timeline_selects_thread(timeline, *thread))
			add_thread(analysis, &names, *thread, threads);
	table_sort(threads, "total_bytes");
	if (timeline->kind_counts[TRACE_BLOCK_COMPLETE])
		vector_for_each(disk, &timeline->disks)
			add_disk(analysis, disk, &tables);
	return true;
}
