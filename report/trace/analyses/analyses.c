#include "report/trace/analyses/analyses.h"

#include "arch/arch.h"
#include "base/cli.h"
#include "base/text.h"
#include "libsample/trace_groups.h"
#include "report/trace/analyses/analysis.h"

#define KIND(kind) (UINT32_C(1) << (kind))
#define WAKES (KIND(TRACE_WAKING) | KIND(TRACE_WAKEUP))
#define INTERRUPTS (KIND(TRACE_IRQ_EXIT) | KIND(TRACE_SOFTIRQ_EXIT))
#define SYSCALLS (KIND(TRACE_SYSCALL_ENTRY) | KIND(TRACE_SYSCALL_EXIT))

enum {
	NEED_LIMIT = 4,
};

enum urgency {
	HELPS,
	SUFFICES, /* the analysis has something to say with one of these */
	MUST_HAVE,
};

struct need {
	uint32_t kinds; /* any one of them will do */
	enum urgency urgency;
	enum trace_group_id group;
	const char *events;
	const char *without; /* what follows from their absence */
};

static const struct analysis_type {
	const char *name;
	const char *answers;
	bool (*run)(const struct analysis *analysis, struct error *error);
	struct need needs[NEED_LIMIT + 1]; /* ended by one with no kinds */
} analyses[] = {
	{ "threads",
	  "running, runnable and blocked time; wake-up latency",
	  threads_analyse,
	  {
		  { KIND(TRACE_SWITCH), MUST_HAVE, TRACE_GROUP_SCHED, "sched_switch" },
		  { WAKES, HELPS, TRACE_GROUP_SCHED, "sched_wakeup",
		    "blocked time includes the wait for a CPU" },
		  { KIND(TRACE_SYSCALL_EXIT), HELPS, TRACE_GROUP_SYSCALLS, "sys_enter and sys_exit",
		    "time in system calls is not known" },
	  } },
	{ "cpus",
	  "who ran when; idle and interrupt time; frequency",
	  cpus_analyse,
	  {
		  { KIND(TRACE_SWITCH), SUFFICES, TRACE_GROUP_SCHED, "sched_switch",
		    "threads and idle time are not known" },
		  { INTERRUPTS, SUFFICES, TRACE_GROUP_IRQ, "irq_handler_* and softirq_*",
		    "interrupts count for what they interrupted" },
		  { KIND(TRACE_FREQUENCY), SUFFICES, TRACE_GROUP_SCHED, "cpu_frequency" },
	  } },
	{ "syscalls",
	  "count, errors and latency of each system call",
	  syscalls_analyse,
	  {
		  { SYSCALLS, MUST_HAVE, TRACE_GROUP_SYSCALLS, "sys_enter and sys_exit" },
	  } },
	{ "io",
	  "bytes by thread; throughput, depth and latency by disk",
	  io_analyse,
	  {
		  { KIND(TRACE_BLOCK_ISSUE), SUFFICES, TRACE_GROUP_IO, "block_rq_issue",
		    "disk requests are not known" },
		  { KIND(TRACE_BLOCK_COMPLETE), SUFFICES, TRACE_GROUP_IO, "block_rq_complete",
		    "no disk can be shown" },
		  { KIND(TRACE_SYSCALL_EXIT), SUFFICES, TRACE_GROUP_IO, "sys_exit",
		    "bytes that reach no disk are not counted" },
	  } },
	{ "memory",
	  "pages allocated and freed by thread, over time",
	  memory_analyse,
	  {
		  { KIND(TRACE_PAGE_ALLOC), SUFFICES, TRACE_GROUP_MEMORY, "mm_page_alloc",
		    "only freeing is seen" },
		  { KIND(TRACE_PAGE_FREE), SUFFICES, TRACE_GROUP_MEMORY, "mm_page_free",
		    "no page is seen to be freed" },
	  } },
	{ "critical-path",
	  "what one thread (--tid) really waited for",
	  critical_path_analyse,
	  {
		  { KIND(TRACE_SWITCH), MUST_HAVE, TRACE_GROUP_SCHED, "sched_switch" },
		  { WAKES, MUST_HAVE, TRACE_GROUP_SCHED, "sched_waking or sched_wakeup" },
		  { KIND(TRACE_WAKING), HELPS, TRACE_GROUP_SCHED, "sched_waking",
		    "a waker on another CPU may look like an interrupt" },
		  { INTERRUPTS, HELPS, TRACE_GROUP_IRQ, "irq_handler_* and softirq_*",
		    "timers, disks and the network are hard to tell apart, and in text with no "
		    "flags column an interrupt's wake-up is put down to the thread that it hit" },
	  } },
};

/* These are of a recording's own records, and not of a trace. */
static const struct analysis_type process_tree = { .name = "processes", .run = processes_analyse };
static const struct analysis_type waiting_threads = { .name = "threads",
						      .run = waiting_threads_analyse };

static const struct analysis_type *find_analysis(const char *name, struct error *error)
{
	const char *names[ARRAY_COUNT(analyses) + 1];
	size_t index;

	for (size_t i = 0; i < ARRAY_COUNT(analyses); i++)
		names[i] = analyses[i].name;
	names[ARRAY_COUNT(analyses)] = process_tree.name;
	if (!cli_choose(name, names, ARRAY_COUNT(names), &index, error))
		return NULL;
	return index < ARRAY_COUNT(analyses) ? &analyses[index] : &process_tree;
}

bool trace_check_options(const struct trace_options *options, struct error *error)
{
	const struct filter_options *filter = options->filter;

	if (options->arch && !arch_by_name(options->arch)) {
		error_set(error, "--arch: no system calls are known for '%s'", options->arch);
		return error_remedy(error,
				    "give x86_64, i386, arm64, arm, riscv64, mipsel or ppc64el");
	}
	if (!options->analysis)
		return true;

	const struct analysis_type *type = find_analysis(options->analysis, error);

	if (!type)
		return error_context(error, "--analysis");
	if (type->run == critical_path_analyse && !filter->tids.count && !filter->pids.count &&
	    !filter->comms.count) {
		error_set(error, "--analysis critical-path follows one thread");
		return error_remedy(error, "name it with --tid; --analysis threads lists them");
	}
	return true;
}

static bool is_met(const struct timeline *timeline, const struct need *need)
{
	for (unsigned kind = 0; timeline && kind < TRACE_KIND_COUNT; kind++)
		if (need->kinds & KIND(kind) && timeline->kind_counts[kind])
			return true;
	return false;
}

/* Appends the events without which the analysis has nothing to say. False if it lacks none. */
static bool lacks_events(const struct timeline *timeline, const struct analysis_type *type,
			 struct buffer *events)
{
	for (const struct need *need = type->needs; need->kinds; need++) {
		if (need->urgency == SUFFICES && is_met(timeline, need))
			return false;
		if (need->urgency != HELPS && !is_met(timeline, need))
			buffer_printf(events, "%s%s", events->size ? ", " : "", need->events);
	}
	return events->size;
}

/* "sched,irq" for cgrec, and "-e sched:sched_switch ..." for trace-cmd, which may be NULL. */
static void list_groups(const struct analysis_type *type, struct buffer *groups,
			struct buffer *events)
{
	bool is_listed[TRACE_GROUP_COUNT] = { false };

	for (const struct need *need = type->needs; need->kinds; need++) {
		const struct trace_group *group = &trace_groups[need->group];

		if (is_listed[need->group])
			continue;
		is_listed[need->group] = true;
		buffer_printf(groups, "%s%s", groups->size ? "," : "", group->name);
		for (const char *const *event = group->required; events && *event; event++)
			buffer_printf(events, " -e %s", *event);
	}
}

static bool check_events(const struct timeline *timeline, const struct analysis_type *type,
			 struct error *error)
{
	CLEANUP(buffer_fini) struct buffer lacking = { 0 };
	CLEANUP(buffer_fini) struct buffer groups = { 0 };
	CLEANUP(buffer_fini) struct buffer events = { 0 };

	if (lacks_events(timeline, type, &lacking)) {
		list_groups(type, &groups, &events);
		error_set(error, "the %s analysis needs events that the input lacks: %s",
			  type->name, buffer_text(&lacking));
		return error_remedy(error,
				    "record them with 'cgrec --trace %s -- COMMAND', or with "
				    "'trace-cmd record%s COMMAND'%s",
				    buffer_text(&groups), buffer_text(&events),
				    type->run == threads_analyse
					    ? "; or, with no need of root, 'cgrec --off-cpu'"
					    : "");
	}
	if (!timeline->now) {
		error_set(error, "the %s analysis needs timestamps, and the trace has none",
			  type->name);
		return error_remedy(error, "turn on ftrace's option funcgraph-abstime");
	}
	if (timeline->window.count && (timeline->window.items[0].first > timeline->now ||
				       vector_last(&timeline->window).last < timeline->first)) {
		error_set(error, "--time lies outside the trace, which is from %s to %s",
			  table_format_time(timeline->first).text,
			  table_format_time(timeline->now).text);
		return error_remedy(error,
				    "give such times, or seconds from its start, as in +0.1,+0.2");
	}
	return true;
}

static void note_losses(const struct timeline *timeline, struct results *results)
{
	const struct number_text count = number_format_count(timeline->lost);

	if (!timeline->gaps.count)
		results_note(
			results,
			"Lost: %s events before the first one here; a larger buffer keeps more.",
			count.text);
	else
		results_note(results,
			     "Lost: %s%s events. States across a gap are unknown, and counts are "
			     "too low; trace less, or with a larger buffer.",
			     timeline->has_uncounted_loss && timeline->lost ? "at least " : "",
			     timeline->lost ? count.text : "some");
}

static bool knows_processes(const struct timeline *timeline)
{
	vector_for_each(thread, &timeline->threads)
		if ((*thread)->pid)
			return true;
	return false;
}

static struct analysis begin_analysis(const struct timeline *timeline, const char *name,
				      bool is_complete, struct results *results)
{
	const struct number_range extent = timeline_selected_extent(timeline);

	*results = (struct results){ name, extent.first, extent.last, timeline->lost,
				     timeline->losses };
	if (timeline->losses)
		note_losses(timeline, results);
	if (timeline->counts_ticks)
		results_note(results, TRACE_TICKS_NOTE);
	if (timeline->options->filter->pids.count && !knows_processes(timeline))
		results_note(results, "The trace has no TGIDs, so --pid gives the main thread "
				      "alone; name the others with --tid or --comms.");
	if (timeline->shift)
		results_note(results, "Traces that overlap in time are put one after the other.");
	return (struct analysis){ timeline, results, extent, is_complete };
}

static void note_odd_switches(const struct timeline *timeline, struct results *results)
{
	if (timeline->misses_switches)
		results_note(results,
			     "Some task switches are missing, as when only some processes are "
			     "traced: trust only those. cgrec --trace sched records all.");
	if (timeline->has_sleeping_idle_task)
		results_note(results,
			     "The idle task is said to sleep, so this kernel reports wrong "
			     "states: D may mean S, and runnable may mean blocked.");
}

static bool analyse_lives(const struct timeline *timeline, const struct analysis_type *type,
			  struct results *results, struct error *error)
{
	const struct number_range extent = { timeline->lives.first, timeline->lives.last };

	*results = (struct results){ type->name, extent.first, extent.last, timeline->lost,
				     timeline->losses };
	if (timeline->losses)
		results_note(results, "Some records were lost, so times may be too low; cgreport "
				      "--summary says more.");
	return type->run(&(struct analysis){ timeline, results, extent, true }, error);
}

/* A trace tells more of threads than --off-cpu does, but --min-duration does not filter it. */
static bool prefers_waits(const struct timeline *timeline)
{
	return timeline->lives.has_waiting &&
	       (!timeline->kind_counts[TRACE_SWITCH] || timeline->options->filter->min_duration);
}

static bool analyse(const struct timeline *timeline, const struct analysis_type *type,
		    bool is_complete, struct results *results, struct error *error)
{
	if (type == &process_tree)
		return analyse_lives(timeline, type, results, error);
	if (type->run == threads_analyse && prefers_waits(timeline))
		return analyse_lives(timeline, &waiting_threads, results, error);
	if (!check_events(timeline, type, error))
		return false;

	const struct analysis analysis = begin_analysis(timeline, type->name, is_complete, results);

	if (type->needs[0].kinds == KIND(TRACE_SWITCH) && timeline->kind_counts[TRACE_SWITCH])
		note_odd_switches(timeline, results);
	for (const struct need *need = type->needs; need->kinds; need++)
		if (need->without && !is_met(timeline, need))
			results_note(results, "Without %s events (cgrec --trace %s), %s.",
				     need->events, trace_groups[need->group].name, need->without);
	return type->run(&analysis, error);
}

static void list_analyses(const struct analysis *analysis)
{
	static const struct column columns[] = {
		{ "name", "--analysis", COLUMN_TEXT },
		{ "available", NULL, COLUMN_COUNT },
		{ "answers", "", COLUMN_TEXT },
	};
	struct results *results = analysis->results;
	struct table *table =
		results_add_table(results, TABLE_SHAPE("analyses", columns, SIZE_MAX), "Analyses");

	for (size_t i = 0; i < ARRAY_COUNT(analyses); i++) {
		CLEANUP(buffer_fini) struct buffer lacking = { 0 };
		CLEANUP(buffer_fini) struct buffer groups = { 0 };
		const bool lacks = lacks_events(analysis->timeline, &analyses[i], &lacking);

		list_groups(&analyses[i], &groups, NULL);

		AUTO_FREE char *advice = xasprintf("(lacks %s: cgrec --trace %s)",
						   buffer_text(&lacking), buffer_text(&groups));

		table_add_row(table, results_text(results, analyses[i].name), !lacks,
			      results_text(results, lacks ? advice : analyses[i].answers));
	}
	table_sort(table, "available");
}

void analyses_overview(const struct timeline *timeline, struct results *results)
{
	const struct analysis analysis = begin_analysis(timeline, "overview", false, results);

	overview_describe(&analysis);
	list_analyses(&analysis);
}

void trace_print_heading(FILE *out, const struct timeline *timeline)
{
	if (!timeline_has_events(timeline))
		return;

	AUTO_FREE char *size = overview_size(timeline);
	CLEANUP(buffer_fini) struct buffer names = { 0 };
	struct error ignored;

	fprintf(out, "# %s\n", size);
	for (size_t i = 0; i < ARRAY_COUNT(analyses); i++)
		if (check_events(timeline, &analyses[i], &ignored))
			buffer_printf(&names, "%s%s", names.size ? ", " : "", analyses[i].name);
	if (names.size)
		fprintf(out, "# Its events also allow --analysis %s\n", buffer_text(&names));
}

size_t trace_analyse_all(const struct timeline *timeline, struct results found[TRACE_RESULTS_LIMIT])
{
	struct error ignored;
	size_t count = 0;

	if (timeline_has_events(timeline))
		analyses_overview(timeline, &found[count++]);
	if (timeline_has_process_tree(timeline))
		analyse_lives(timeline, &process_tree, &found[count++], &ignored);
	if (!timeline_has_events(timeline))
		return count;
	for (size_t i = 0; i < ARRAY_COUNT(analyses); i++) {
		found[count] = (struct results){ 0 };
		if (analyse(timeline, &analyses[i], false, &found[count], &ignored))
			count++;
		else
			results_fini(&found[count]);
	}
	return count;
}

bool analyses_run(const struct timeline *timeline, const char *name, bool is_complete,
		  struct results *results, struct error *error)
{
	const struct analysis_type *type = find_analysis(name, error);

	return type && analyse(timeline, type, is_complete, results, error);
}

bool analyses_check(const struct timeline *timeline, const struct trace_options *options,
		    struct error *error)
{
	CLEANUP(results_fini) struct results results = { 0 };

	return analyses_run(timeline, options->analysis, options->table != NULL, &results, error) &&
	       (!options->table || results_select_table(&results, options->table, error));
}
