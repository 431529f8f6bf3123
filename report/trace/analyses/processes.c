/* The tree of processes: what each ran, when, and how much CPU time it used. */
#include "report/trace/analyses/analysis.h"

enum {
	RANKED_ROWS = 5,
	SHORT_TREE_ROWS = 10, /* needs no ranking */
	INDENT_LIMIT = 32,
};

#define PROCESS_COLUMNS                                                                            \
	{ "pid", "PID", COLUMN_ID }, { "parent_pid", NULL, COLUMN_ID },                            \
		{ "depth", NULL, COLUMN_COUNT }, { "start_ns", "Start", COLUMN_TIME },             \
		{ "elapsed_is", "", COLUMN_TEXT }, { "elapsed_ns", "Elapsed", COLUMN_DURATION },   \
		{ "cpu_ns", "CPU", COLUMN_DURATION },                                              \
		{ "total_cpu_ns", "With children", COLUMN_DURATION },                              \
		{ "comm", NULL, COLUMN_TEXT },                                                     \
	{                                                                                          \
		"command", NULL, COLUMN_TEXT                                                       \
	}

static const struct column tree_columns[] = { PROCESS_COLUMNS,
					      { "tree", "Command", COLUMN_CHART } };
static const struct column rank_columns[] = { PROCESS_COLUMNS,
					      { "line", "Command", COLUMN_CHART } };

static bool has_start(const struct life *life)
{
	return life->how_started > LIFE_FOUND;
}

static void add_row(const struct analysis *analysis, struct table *table, const struct life *life,
		    uint32_t indent)
{
	const struct timeline *timeline = analysis->timeline;
	struct results *results = analysis->results;
	const bool may_be_longer = !has_start(life) || life->how_ended == LIFE_GOES_ON;
	const bool may_be_shorter = life->how_ended == LIFE_GONE;
	const bool is_timed =
		life->how_started != LIFE_UNTOLD && !(may_be_longer && may_be_shorter);
	const bool has_running = timeline->lives.has_running;
	AUTO_FREE char *command = lives_describe(timeline, life);
	AUTO_FREE char *line =
		xasprintf("%*s%s%s", 2 * (int)MIN(indent, INDENT_LIMIT), "", command,
			  life->how_ended == LIFE_REPLACED ? " [until its next exec]" : "");

	table_add_row(table, life->pid, if_known(life->parent_pid, life->parent_pid), life->depth,
		      if_known(has_start(life), life->start),
		      is_timed && (may_be_longer || may_be_shorter)
			      ? results_text(results, may_be_longer ? ">" : "<")
			      : NO_VALUE,
		      if_known(is_timed, life->end - life->start), if_known(has_running, life->cpu),
		      if_known(has_running && life->has_children, life->total_cpu),
		      results_text(results, catalog_text(timeline->catalog, life->name)),
		      life->command ? results_text(results, command) : NO_VALUE,
		      results_text(results, line));
}

static void add_notes(const struct analysis *analysis)
{
	const struct lives *lives = &analysis->timeline->lives;
	size_t unknown = 0, private = 0, late = 0;

	vector_for_each(life, &lives->all) {
		unknown +=
			life->how_started == LIFE_EXECUTED && !life->command && !life->is_private;
		private += life->is_private;
		late += life->how_ended == LIFE_GONE;
	}
	if (unknown)
		results_note(analysis->results,
			     "%s of the programs ended before cgrec could read their arguments.",
			     number_format_count(unknown).text);
	if (private)
		results_note(analysis->results, "Arguments are left out of a page or a packed "
						"file; --with-arguments keeps them.");
	if (late)
		results_note(
			analysis->results,
			"'<' marks an exit that was seen late, as all are without perf events.");
	if (!lives->has_running)
		results_note(
			analysis->results,
			"No samples measure CPU time; record with -F, and cycles or the timer.");
}

bool processes_analyse(const struct analysis *analysis, struct error *error)
{
	const struct lives *lives = &analysis->timeline->lives;
	struct results *results = analysis->results;

	if (!lives->has_steps) {
		error_set(error, "the input does not tell of the lives of processes");
		return error_remedy(
			error,
			"sample time with this version of cgrec, and not with top; -s pid,comm "
			"works on any input");
	}

	const size_t ranked = lives->all.count > SHORT_TREE_ROWS ? RANKED_ROWS : 0;
	struct table *tree = results_add_table(
		results, TABLE_SHAPE("processes", tree_columns, SIZE_MAX), "Processes");
	struct table *busiest = results_add_table(
		results, TABLE_SHAPE("most_cpu", rank_columns, ranked), "The most CPU time");
	struct table *longest =
		results_add_table(results, TABLE_SHAPE("longest", rank_columns, ranked),
				  "The longest of those that started no other");

	add_notes(analysis);
	vector_for_each(index, &lives->order) {
		const struct life *life = &lives->all.items[*index];

		if (!lives_select(analysis->timeline, life))
			continue;
		add_row(analysis, tree, life, life->depth);
		if (life->cpu)
			add_row(analysis, busiest, life, 0);
		if (!life->has_children && has_start(life))
			add_row(analysis, longest, life, 0);
	}
	table_sort(busiest, "cpu_ns");
	table_sort(longest, "elapsed_ns");
	return true;
}
