/* What each CPU did: its threads, its idle and interrupt time, and its frequency. */
#include "report/trace/analyses/analysis.h"

enum {
	STRIP_WIDTH = 72,
	KHZ_PER_MHZ = 1000,
};

static const char letters[] = "ABCDEFGHIJKLMNOPQRST";

static const struct column cpu_columns[] = {
	{ "cpu", "CPU", COLUMN_ID },
	{ "busy_percent", "Busy", COLUMN_PERCENT },
	{ "threads_ns", "Threads", COLUMN_DURATION },
	{ "idle_ns", "Idle", COLUMN_DURATION },
	{ "irq_ns", "Irq", COLUMN_DURATION },
	{ "softirq_ns", "Softirq", COLUMN_DURATION },
	{ "unknown_ns", "Unknown", COLUMN_DURATION, true },
	{ "switches", "Switches", COLUMN_COUNT },
	{ "mean_mhz", "Mean MHz", COLUMN_COUNT },
};

static const struct column strip_columns[] = {
	{ "cpu", "CPU", COLUMN_ID },
	{ "strip", "", COLUMN_CHART },
};

static const struct column thread_columns[] = {
	{ "letter", "", COLUMN_CHART },
	THREAD_COLUMNS,
	{ "running_ns", "Running", COLUMN_DURATION },
	{ "cpu_percent", "Of a CPU", COLUMN_PERCENT },
	{ "cpus", "On CPUs", COLUMN_TEXT },
};

static const struct column interrupt_columns[] = {
	{ "name", "Interrupt", COLUMN_TEXT },
	{ "count", "Count", COLUMN_COUNT },
	{ "total_ns", "Total", COLUMN_DURATION },
	{ "max_ns", "Longest", COLUMN_DURATION },
};

static const struct column frequency_columns[] = {
	{ "cpu", "CPU", COLUMN_ID },
	{ "khz", "kHz", COLUMN_COUNT },
	{ "total_ns", "Time", COLUMN_DURATION },
	{ "percent", "Share", COLUMN_PERCENT },
};

static const struct column schedule_columns[] = {
	{ "cpu", "CPU", COLUMN_ID },
	{ "start_ns", "Start", COLUMN_TIME },
	{ "duration_ns", "Duration", COLUMN_DURATION },
	THREAD_COLUMNS,
};

/* One thread's use of the CPUs. */
struct occupant {
	const struct trace_thread *thread;
	uint64_t time;
	struct buffer cpus;
};

typedef VECTOR(const struct trace_cpu *) cpu_list;

static int compare_entries(const void *left, const void *right)
{
	return COMPARE(((const struct map_entry *)left)->key,
		       ((const struct map_entry *)right)->key);
}

/* Gives the mean in MHz. */
static uint64_t add_frequencies(const struct trace_cpu *cpu, struct table *table)
{
	CLEANUP(vector_fini) VECTOR(struct map_entry) steps = { 0 };
	const struct map_entry *entry;
	uint64_t time = 0;
	double cycles = 0;

	for (size_t position = 0; (entry = map_next(&cpu->khz_times, &position));) {
		vector_push(&steps, *entry);
		time += entry->value;
	}
	vector_sort(&steps, compare_entries);
	vector_for_each(step, &steps) {
		cycles += (double)step->key * (double)step->value;
		table_add_row(table, cpu->number, step->key, step->value,
			      percent_cell(step->value, time));
	}
	return scaled_ratio(cycles, time, 1.0 / KHZ_PER_MHZ);
}

/* With no switches, a CPU's thread is known only at its events. */
static void add_cpu(const struct analysis *analysis, const struct trace_cpu *cpu, uint64_t mhz,
		    struct table *table)
{
	const uint64_t *counts = analysis->timeline->kind_counts, *times = cpu->times;
	const uint64_t busy = times[CPU_BUSY] + times[CPU_IRQ] + times[CPU_SOFTIRQ];
	const uint64_t known = busy + times[CPU_IDLE], switches = counts[TRACE_SWITCH];

	table_add_row(table, cpu->number, if_known(switches, percent_cell(busy, known)),
		      if_known(switches, times[CPU_BUSY]), if_known(switches, times[CPU_IDLE]),
		      if_known(counts[TRACE_IRQ_EXIT], times[CPU_IRQ]),
		      if_known(counts[TRACE_SOFTIRQ_EXIT], times[CPU_SOFTIRQ]),
		      if_known(switches, analysis_duration(analysis) - known),
		      if_known(switches, cpu->switches), mhz);
}

static int compare_occupants(const void *left, const void *right)
{
	const struct occupant *a = left, *b = right;

	return a->time != b->time ? COMPARE(b->time, a->time)
				  : COMPARE(a->thread->index, b->thread->index);
}

/* Also gives each thread its sign in the strips, by index; 0 for one that the filters leave out. */
static void add_threads(const struct analysis *analysis, const cpu_list *cpus, struct table *table,
			char *signs)
{
	const struct timeline *timeline = analysis->timeline;
	const size_t count = timeline->threads.count;
	AUTO_FREE struct occupant *occupants = xcalloc(count, sizeof *occupants);
	const struct map_entry *entry;

	for (size_t i = 0; i < count; i++)
		occupants[i].thread = timeline->threads.items[i];
	vector_for_each(cpu, cpus) {
		for (size_t position = 0; (entry = map_next(&(*cpu)->thread_times, &position));) {
			struct occupant *occupant = &occupants[entry->key];

			buffer_printf(&occupant->cpus, "%s%u", occupant->time ? "," : "",
				      (*cpu)->number);
			occupant->time += entry->value;
		}
	}
	qsort(occupants, count, sizeof *occupants, compare_occupants);
	for (struct occupant *occupant = occupants; occupant < occupants + count; occupant++) {
		const struct trace_thread *thread = occupant->thread;
		const size_t rank = table_row_count(table);
		const char sign[] = { rank < strlen(letters) ? letters[rank] : '+', '\0' };

		if (occupant->time && thread_is_real(thread) &&
		    timeline_selects_thread(timeline, thread)) {
			signs[thread->index] = *sign;
			table_add_row(
				table, results_text(analysis->results, sign),
				THREAD_CELLS(analysis, thread), occupant->time,
				percent_cell(occupant->time, analysis_duration(analysis)),
				results_text(analysis->results, buffer_text(&occupant->cpus)));
		}
		buffer_fini(&occupant->cpus);
	}
}

/* The thread that ran longest in a step: in lower case if that was for less than half of it. */
static char step_sign(const struct slice *slice, const struct slice *end, struct number_range step,
		      const char *signs)
{
	uint64_t times[128] = { 0 }, known = 0;
	unsigned char best = 0;

	for (; slice < end && slice->start < step.last; slice++) {
		const unsigned char sign = (unsigned char)signs[slice->index];
		const uint64_t time = MIN(slice->end, step.last) - MAX(slice->start, step.first);

		known += time;
		times[sign] += sign ? time : 0;
		best = times[sign] > times[best] ? sign : best;
	}
	if (!best)
		return known ? '.' : '?';
	return (char)(best == '+' || times[best] * 2 >= step.last - step.first ? best
									       : best - 'A' + 'a');
}

static void add_strip(const struct analysis *analysis, const struct trace_cpu *cpu,
		      const char *signs, struct table *table)
{
	const struct slice *slice = cpu->slices.items, *end = slice + cpu->slices.count;
	char strip[STRIP_WIDTH + 1] = "";

	for (size_t i = 0; i < STRIP_WIDTH; i++) {
		struct number_range step = { analysis_step_time(analysis, i, STRIP_WIDTH),
					     analysis_step_time(analysis, i + 1, STRIP_WIDTH) };

		step.last += step.last == step.first;
		while (slice < end && slice->end <= step.first)
			slice++;
		strip[i] = step_sign(slice, end, step, signs);
	}
	table_add_row(table, cpu->number, results_text(analysis->results, strip));
}

static void add_schedule(const struct analysis *analysis, const cpu_list *cpus, struct table *table)
{
	const struct timeline *timeline = analysis->timeline;

	vector_for_each(cpu, cpus)
		vector_for_each(slice, &(*cpu)->slices) {
			const struct trace_thread *thread = timeline->threads.items[slice->index];

			if (timeline_selects_thread(timeline, thread))
				table_add_row(table, (*cpu)->number,
					      MAX(slice->start, analysis->extent.first),
					      timeline_overlap(timeline, slice->start, slice->end),
					      THREAD_CELLS(analysis, thread));
		}
}

static void add_who_ran(const struct analysis *analysis, const cpu_list *cpus)
{
	struct results *results = analysis->results;
	AUTO_FREE char *signs = xcalloc(analysis->timeline->threads.count, 1);
	const uint64_t step = (analysis->extent.last - analysis->extent.first) / STRIP_WIDTH;
	/* Programs get the schedule instead of this picture. */
	struct table *strips =
		analysis->is_complete
			? NULL
			: results_add_table(results, TABLE_SHAPE("strips", strip_columns, SIZE_MAX),
					    "Who ran when, at %s a sign (lower case: under half "
					    "of it; + others; . idle; ? unknown)",
					    number_format_duration(step).text);
	struct table *threads =
		results_add_table(results, TABLE_SHAPE("threads", thread_columns, strlen(letters)),
				  "Threads, by running time");
	struct table *schedule = results_add_table(
		results, TABLE_SHAPE("schedule", schedule_columns, 0), "Who ran when");

	if (!analysis->timeline->kind_counts[TRACE_SWITCH])
		return;
	add_threads(analysis, cpus, threads, signs);
	if (analysis->is_complete)
		add_schedule(analysis, cpus, schedule);
	else
		vector_for_each(cpu, cpus)
			if ((*cpu)->slices.count)
				add_strip(analysis, *cpu, signs, strips);
}

static void add_interrupts(const struct analysis *analysis)
{
	struct table *table = results_add_table(
		analysis->results, TABLE_SHAPE("interrupts", interrupt_columns, BRIEF_DETAIL_ROWS),
		"Interrupts, by time");

	vector_for_each(interrupt, &analysis->timeline->interrupts) {
		AUTO_FREE char *name = interrupt_describe(analysis->timeline, interrupt);

		if (interrupt->count || interrupt->time)
			table_add_row(table, results_text(analysis->results, name),
				      interrupt->count, interrupt->time, interrupt->longest);
	}
	table_sort(table, "total_ns");
}

bool cpus_analyse(const struct analysis *analysis, struct error *error)
{
	struct results *results = analysis->results;
	struct table *table =
		results_add_table(results, TABLE_SHAPE("cpus", cpu_columns, SIZE_MAX), "CPUs");
	CLEANUP(vector_fini) cpu_list cpus = { 0 };

	(void)error;
	vector_for_each(cpu, &analysis->timeline->cpus)
		if (*cpu && (*cpu)->is_selected)
			vector_push(&cpus, *cpu);
	add_who_ran(analysis, &cpus);
	add_interrupts(analysis);

	struct table *frequencies = results_add_table(
		results, TABLE_SHAPE("frequencies", frequency_columns, BRIEF_ROWS),
		"Time at each frequency, from a CPU's first change");

	vector_for_each(cpu, &cpus)
		add_cpu(analysis, *cpu, add_frequencies(*cpu, frequencies), table);
	return true;
}
