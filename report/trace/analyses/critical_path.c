/* Shows a critical path as a tree of who waited for whom, as totals, and step by step. */
#include "report/trace/analyses/analysis.h"
#include "report/trace/analyses/path.h"
#include "report/trace/timeline/syscall_names.h"

enum {
	/* A brief tree leaves out what is less than this part of the whole. */
	BRIEF_FRACTION = 200,
	INDENT = 2,
};

static const struct column chain_columns[] = {
	{ "percent", "Share", COLUMN_PERCENT }, { "total_ns", "Time", COLUMN_DURATION },
	{ "tree", "", COLUMN_CHART },		{ "depth", NULL, COLUMN_COUNT },
	{ "what", NULL, COLUMN_TEXT },		{ "tid", NULL, COLUMN_ID },
	{ "comm", NULL, COLUMN_TEXT },		{ "interrupt", NULL, COLUMN_TEXT },
	{ "syscall", NULL, COLUMN_TEXT },
};

static const struct column total_columns[] = {
	{ "percent", "Share", COLUMN_PERCENT },
	{ "total_ns", "Time", COLUMN_DURATION },
	{ "what", "", COLUMN_TEXT },
};

static const struct column step_columns[] = {
	{ "start_ns", "Start", COLUMN_TIME },	   { "duration_ns", "Duration", COLUMN_DURATION },
	{ "depth", "Depth", COLUMN_COUNT },	   THREAD_COLUMNS,
	{ "what", "What", COLUMN_TEXT },	   { "interrupt", "Interrupt", COLUMN_TEXT },
	{ "syscall", "System call", COLUMN_TEXT },
};

static const struct column holder_columns[] = {
	{ "percent", "Share", COLUMN_PERCENT },
	{ "total_ns", "Time", COLUMN_DURATION },
	THREAD_COLUMNS,
	{ "waiting_comm", "Kept waiting", COLUMN_TEXT },
	{ "waiting_tid", "TID", COLUMN_ID },
};

/* What tells the branches of a link apart. */
struct branch_key {
	uint32_t link;
	uint32_t waited_for; /* a further link, or 0 for what the link's own thread did */
	uint32_t activity;
	uint32_t interrupt;
	syscall_key syscall;
};

struct branch {
	struct branch_key key;
	uint64_t time;
	size_t order;
};

/* A runnable thread, and one that had its CPU meanwhile or NULL. */
struct waiting_pair {
	const struct trace_thread *waiter;
	const struct trace_thread *holder;
};

struct path_view {
	const struct analysis *analysis;
	struct critical_path path;
	struct syscall_names names;
	VECTOR(struct branch) branches;	 /* by link, and then longest first */
	VECTOR(size_t) first_branches;	 /* by link, as an index plus one */
	cpu_holder_list longest_holders; /* by link */
	uint64_t total;
	struct table *chain;
};

static void path_view_fini(struct path_view *view)
{
	critical_path_fini(&view->path);
	syscall_names_fini(&view->names);
	vector_fini(&view->branches);
	vector_fini(&view->longest_holders);
	vector_fini(&view->first_branches);
}

static const struct trace_thread *thread_of(const struct path_view *view, uint32_t link)
{
	return view->analysis->timeline->threads
		.items[critical_path_link(&view->path, link).thread];
}

static uint64_t step_time(const struct path_view *view, const struct path_step *step)
{
	return timeline_overlap(view->analysis->timeline, step->start, step->end);
}

static int compare_branches(const void *left, const void *right)
{
	const struct branch *a = left, *b = right;

	if (a->key.link != b->key.link)
		return COMPARE(a->key.link, b->key.link);
	return a->time != b->time ? COMPARE(b->time, a->time) : COMPARE(a->order, b->order);
}

static void make_branches(struct path_view *view)
{
	const uint32_t link_count = key_set_count(&view->path.links);
	AUTO_FREE uint64_t *link_times = xcalloc(link_count, sizeof *link_times);
	CLEANUP(key_set_fini) struct key_set keys = { 0 };

	vector_for_each(step, &view->path.steps) {
		const struct branch_key key = { step->link, 0, step->activity, step->interrupt,
						step->syscall };
		const uint32_t id = key_set_intern(&keys, &key, sizeof key);

		if (id == view->branches.count)
			vector_push(&view->branches, (struct branch){ key, 0, id });
		view->branches.items[id].time += step_time(view, step);
		link_times[step->link] += step_time(view, step);
	}
	for (uint32_t link = link_count - 1; link; link--) {
		const uint32_t waiter = critical_path_link(&view->path, link).waiter;

		link_times[waiter] += link_times[link];
		if (link_times[link])
			vector_push(&view->branches, (struct branch){ { waiter, link },
								      link_times[link],
								      view->branches.count });
	}
	view->total = link_times[0];
	vector_sort(&view->branches, compare_branches);
	vector_extend_to(&view->first_branches, link_count);
	for (size_t i = view->branches.count; i; i--)
		view->first_branches.items[view->branches.items[i - 1].key.link] = i;
}

static uint64_t holder_key(uint32_t waiter, const struct trace_thread *holder)
{
	return (uint64_t)waiter << 32 | (holder ? holder->index + 1 : 0);
}

/* Sums the holders for each link, and into `table` for each waiting thread. */
static void add_holders(struct path_view *view, struct table *table)
{
	const struct analysis *analysis = view->analysis;
	CLEANUP(vector_fini) cpu_holder_list holders = { 0 };
	CLEANUP(map_fini) struct map by_link = { 0 }, by_thread = { 0 };
	CLEANUP(vector_fini) VECTOR(struct waiting_pair) pairs = { 0 };

	vector_extend_to(&view->longest_holders, key_set_count(&view->path.links));
	vector_for_each(step, &view->path.steps) {
		if (step->activity != PATH_RUNNABLE)
			continue;

		const struct trace_thread *waiter = thread_of(view, step->link);
		struct cpu_holder *longest = &view->longest_holders.items[step->link];

		critical_path_find_holders(analysis->timeline, step, &holders);
		vector_for_each(holder, &holders) {
			const uint64_t link_key = holder_key(step->link, holder->thread);
			const uint64_t thread_key = holder_key(waiter->index, holder->thread);

			if (!map_get(&by_thread, thread_key))
				vector_push(&pairs,
					    (struct waiting_pair){ .waiter = waiter,
								   .holder = holder->thread });
			map_add(&by_thread, thread_key, holder->time);
			map_add(&by_link, link_key, holder->time);
			if (map_get(&by_link, link_key) > longest->time)
				*longest =
					(struct cpu_holder){ .thread = holder->thread,
							     .time = map_get(&by_link, link_key) };
		}
	}
	vector_for_each(pair, &pairs) {
		const uint64_t time =
			map_get(&by_thread, holder_key(pair->waiter->index, pair->holder));

		table_add_row(table, percent_cell(time, view->total), time,
			      THREAD_CELLS(analysis, pair->holder),
			      analysis_comm(analysis, pair->waiter), analysis_tid(pair->waiter));
	}
	table_sort(table, "total_ns");
}

static void append_holder(const struct path_view *view, const struct branch *branch,
			  struct buffer *line)
{
	const struct cpu_holder *holder = &view->longest_holders.items[branch->key.link];

	if (!holder->thread)
		return;
	buffer_printf(line, ", held %sby %s", holder->time < branch->time ? "longest " : "",
		      timeline_thread_name(view->analysis->timeline, holder->thread));
	if (thread_is_real(holder->thread))
		buffer_printf(line, " (%u)", holder->thread->tid);
}

static uint64_t interrupt_cell(const struct path_view *view, uint32_t interrupt)
{
	const struct timeline *timeline = view->analysis->timeline;
	AUTO_FREE char *name =
		interrupt ? interrupt_describe(timeline, &timeline->interrupts.items[interrupt - 1])
			  : NULL;

	return if_known(interrupt, results_text(view->analysis->results, name));
}

static uint64_t syscall_cell(struct path_view *view, syscall_key key)
{
	return key ? results_text(view->analysis->results, syscall_names_find(&view->names, key))
		   : NO_VALUE;
}

static void add_activity(struct path_view *view, const struct branch *branch, unsigned depth)
{
	static const char *const phrases[PATH_ACTIVITY_COUNT] = {
		"ran",
		"waited for a CPU",
		"waited for a timer",
		"waited for a disk",
		"waited for the network",
		"waited for an interrupt",
		"was blocked, with no wake-up in the trace",
		"is not known to the trace",
	};
	struct results *results = view->analysis->results;
	const uint64_t interrupt = interrupt_cell(view, branch->key.interrupt);
	const uint64_t syscall = syscall_cell(view, branch->key.syscall);
	CLEANUP(buffer_fini) struct buffer line = { 0 };

	buffer_printf(&line, "%*s%s", (int)(depth * INDENT), "", phrases[branch->key.activity]);
	if (branch->key.activity == PATH_RUNNABLE)
		append_holder(view, branch, &line);
	if (interrupt != NO_VALUE)
		buffer_printf(&line, " (%s)",
			      string_set_text(&results->strings, (string_id)interrupt));
	if (syscall != NO_VALUE)
		buffer_printf(&line, ", in %s",
			      string_set_text(&results->strings, (string_id)syscall));
	table_add_row(view->chain, percent_cell(branch->time, view->total), branch->time,
		      results_text(results, buffer_text(&line)), depth,
		      results_text(results, path_activity_names[branch->key.activity]),
		      THREAD_CELLS(view->analysis, thread_of(view, branch->key.link)), interrupt,
		      syscall);
}

static void add_link(struct path_view *view, uint32_t link, uint64_t time, unsigned depth)
{
	const struct analysis *analysis = view->analysis;
	const struct trace_thread *thread = thread_of(view, link);
	AUTO_FREE char *line =
		xasprintf("%*s%s%s (%u)", (int)(depth * INDENT), "", link ? "waited for " : "",
			  timeline_thread_name(analysis->timeline, thread), thread->tid);

	table_add_row(view->chain, percent_cell(time, view->total), time,
		      results_text(analysis->results, line), depth,
		      results_text(analysis->results, "thread"), THREAD_CELLS(analysis, thread),
		      NO_VALUE, NO_VALUE);
	for (size_t i = view->first_branches.items[link]; i && i <= view->branches.count; i++) {
		const struct branch *branch = &view->branches.items[i - 1];

		if (branch->key.link != link ||
		    (!analysis->is_complete && branch->time < view->total / BRIEF_FRACTION))
			break;
		if (branch->key.waited_for)
			add_link(view, branch->key.waited_for, branch->time, depth + 1);
		else
			add_activity(view, branch, depth + 1);
	}
}

static void add_totals(struct path_view *view)
{
	struct results *results = view->analysis->results;
	struct table *table =
		results_add_table(results, TABLE_SHAPE("totals", total_columns, SIZE_MAX),
				  "Over all threads on the path");
	uint64_t times[PATH_ACTIVITY_COUNT] = { 0 };

	vector_for_each(step, &view->path.steps)
		times[step->activity] += step_time(view, step);
	for (size_t i = 0; i < PATH_ACTIVITY_COUNT; i++)
		if (times[i])
			table_add_row(table, percent_cell(times[i], view->total), times[i],
				      results_text(results, path_activity_names[i]));
	table_sort(table, "total_ns");
}

static void add_step(struct path_view *view, const struct path_step *step, struct table *table)
{
	table_add_row(table, step->start, step_time(view, step), step->depth,
		      THREAD_CELLS(view->analysis, thread_of(view, step->link)),
		      results_text(view->analysis->results, path_activity_names[step->activity]),
		      interrupt_cell(view, step->interrupt), syscall_cell(view, step->syscall));
}

static void add_steps(struct path_view *view)
{
	struct results *results = view->analysis->results;
	struct table *longest =
		results_add_table(results, TABLE_SHAPE("longest", step_columns, BRIEF_DETAIL_ROWS),
				  "The longest steps");
	struct table *all =
		results_add_table(results, TABLE_SHAPE("steps", step_columns, 0), "Every step");
	uint64_t least = 0;

	vector_for_each(step, &view->path.steps) {
		if (view->analysis->is_complete)
			add_step(view, step, all);
		if (step_time(view, step) <= least)
			continue;
		add_step(view, step, longest);
		table_sort(longest, "duration_ns");
		table_keep_first(longest, BRIEF_DETAIL_ROWS);
		if (table_row_count(longest) == BRIEF_DETAIL_ROWS)
			least = (uint64_t)table_row(longest, BRIEF_DETAIL_ROWS - 1)[1];
	}
}

bool critical_path_analyse(const struct analysis *analysis, struct error *error)
{
	CLEANUP(path_view_fini) struct path_view view = { analysis };

	if (!critical_path_find(&view.path, analysis->timeline, error))
		return false;
	if (view.path.steps.count) {
		analysis->results->start = view.path.steps.items[0].start;
		analysis->results->end = vector_last(&view.path.steps).end;
	}
	syscall_names_init(&view.names, analysis->timeline);
	analysis->results->names_syscalls = true;

	make_branches(&view);
	view.chain = results_add_table(
		analysis->results, TABLE_SHAPE("chain", chain_columns, SIZE_MAX),
		"What it really waited for%s", analysis->is_complete ? "" : ", down to 0.5%");
	add_totals(&view);
	add_steps(&view);
	add_holders(&view,
		    results_add_table(analysis->results,
				      TABLE_SHAPE("holders", holder_columns, BRIEF_DETAIL_ROWS),
				      "Who held the CPU while a thread on the path was runnable"));
	add_link(&view, 0, view.total, 0);
	return true;
}
