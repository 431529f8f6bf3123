#include "base/number.h"
#include "report/format/columns.h"
#include "report/profile/header.h"
#include "report/profile/start_up.h"
#include "report/views/brief_trees.h"
#include "report/views/overhead.h"
#include "report/views/row_trees.h"

#include <inttypes.h>

enum {
	PERCENT_WIDTH = 8,
	COUNT_WIDTH = 12,
	BRIEF_LINE_COUNT = 160,
	BRIEF_HOT_COUNT = 25,
	BRIEF_NAME_WIDTH = 80,
};

struct event_table {
	const struct profile *profile;
	const struct profile_event *event;
	const struct overhead_options *options;
	struct rows rows;
	struct tree_style style;
	bool children;
};

static void table_fini(struct event_table *table)
{
	rows_fini(&table->rows);
}

static bool shows_samples(const struct event_table *table)
{
	return !profile_counts_calls(table->event) &&
	       (table->options->show_samples || profile_traits(table->event)->is_exact);
}

static void add_columns(struct columns *columns, const struct event_table *table)
{
	const struct profile_event *event = table->event;

	if (table->children)
		columns_add_number(columns, "Children", PERCENT_WIDTH);
	columns_add_number(columns, table->children ? "Self" : "Overhead", PERCENT_WIDTH);
	if (shows_samples(table))
		columns_add_number(columns, profile_traits(event)->count_name, COUNT_WIDTH);
	if (table->options->show_period)
		columns_add_number(columns, "Period", COUNT_WIDTH);
	if (event->unit == UNIT_MICROSECONDS && table->children)
		columns_add_number(columns, "Total time", 0);
	if (event->unit == UNIT_MICROSECONDS)
		columns_add_number(columns, "Self time", 0);
	if (profile_counts_calls(event))
		columns_add_number(columns, "Calls", COUNT_WIDTH);
	columns_add_keys(columns, &table->rows);
}

static void put_row(struct columns *columns, const struct event_table *table, const struct row *row)
{
	const struct profile_event *event = table->event;
	const struct row_weights *weights = &row->now;

	if (table->children)
		columns_put_percent(columns, profile_percent(event, weights->total.value));
	columns_put_percent(columns, profile_percent(event, weights->self.value));
	if (shows_samples(table))
		columns_put(columns, NULL, "%" PRIu64, weights->self.samples);
	if (table->options->show_period)
		columns_put(columns, NULL, "%" PRIu64, weights->self.value);
	if (event->unit == UNIT_MICROSECONDS && table->children)
		columns_put(columns, NULL, "%s", number_format_duration(weights->total.value).text);
	if (event->unit == UNIT_MICROSECONDS)
		columns_put(columns, NULL, "%s", number_format_duration(weights->self.value).text);
	if (profile_counts_calls(event))
		columns_put(columns, NULL, "%" PRIu64, weights->self.calls);
	columns_put_keys(columns, &table->rows, row);
}

static void print_in_full(FILE *out, struct event_table *table, bool with_trees)
{
	const size_t count = table->rows.all.count;
	CLEANUP(columns_fini) struct columns columns = { table->options->output };
	CLEANUP(row_trees_freep)
	struct row_trees *trees =
		with_trees ? row_trees_new(&table->rows, count, &table->style, table->children)
			   : NULL;

	add_columns(&columns, table);
	vector_for_each(row, &table->rows.all)
		put_row(&columns, table, row);
	columns_print_headings(out, &columns);
	for (size_t i = 0; i < count && !ferror(out); i++) {
		columns_print_line(out, &columns, i);
		if (trees && row_trees_print(out, trees, i))
			putc('\n', out);
	}
}

/* What the brief view leaves in. */
struct selection {
	struct start_up start_up;
	struct brief_trees *trees;
	uint64_t hot_self; /* a row with this much of its own stays, whatever the threshold */
};

static void selection_fini(struct selection *selection)
{
	start_up_fini(&selection->start_up);
	brief_trees_free(selection->trees);
}

static int compare_falling(const void *left, const void *right)
{
	return COMPARE(*(const uint64_t *)right, *(const uint64_t *)left);
}

static uint64_t find_hot_self(const struct event_table *table)
{
	CLEANUP(vector_fini) VECTOR(uint64_t) values = { 0 };

	vector_for_each(row, &table->rows.all)
		if (row->now.self.value && profile_percent(table->event, row->now.self.value) >=
						   table->style.options.least_percent)
			vector_push(&values, row->now.self.value);
	vector_sort(&values, compare_falling);
	if (values.count > BRIEF_HOT_COUNT)
		return values.items[BRIEF_HOT_COUNT] + 1;
	return values.count ? vector_last(&values) : UINT64_MAX;
}

static bool is_selected(const struct event_table *table, const struct selection *selection,
			const struct row *row)
{
	if (row->now.self.value >= selection->hot_self || table->options->filter->symbols.count)
		return true;
	return !selection->start_up.functions[rows_function(&table->rows, row)] &&
	       profile_percent(table->event, row->now.total.value) >=
		       table->style.options.least_percent;
}

/* Returns the number of rows left out. */
static size_t print_selection(FILE *out, const struct event_table *table,
			      const struct selection *selection)
{
	CLEANUP(columns_fini) struct columns columns = { table->options->output };
	size_t line = 0;

	add_columns(&columns, table);
	vector_for_each(row, &table->rows.all)
		if (is_selected(table, selection, row))
			put_row(&columns, table, row);
	columns_print_headings(out, &columns);
	brief_trees_restart(selection->trees);
	vector_for_each(row, &table->rows.all)
		if (is_selected(table, selection, row)) {
			columns_print_line(out, &columns, line++);
			if (brief_trees_print(out, selection->trees, row, &table->style))
				putc('\n', out);
		}
	return table->rows.all.count - line;
}

static size_t count_lines(const struct event_table *table, const struct selection *selection)
{
	AUTO_FREE char *text = NULL;
	size_t size = 0, count = 0;
	FILE *draft = open_memstream(&text, &size);

	if (!draft)
		memory_exhausted();
	print_selection(draft, table, selection);
	fclose(draft);
	for (size_t i = 0; i < size; i++)
		count += text[i] == '\n';
	return count;
}

/* Raises the threshold until the view is short enough to read. */
static void print_in_brief(FILE *out, struct event_table *table)
{
	static const double higher_percents[] = { 1, 2, 3, 5, 10 };
	CLEANUP(selection_fini) struct selection selection = { .hot_self = find_hot_self(table) };
	const bool limit_given = table->options->rows->limit_given;
	size_t hidden;

	table->rows.name_width = BRIEF_NAME_WIDTH;
	start_up_init(&selection.start_up, table->profile);
	selection.trees = brief_trees_new(&table->rows, table->event, &selection.start_up);
	for (size_t i = 0; !limit_given && i < ARRAY_COUNT(higher_percents) &&
			   count_lines(table, &selection) > BRIEF_LINE_COUNT;
	     i++)
		table->style.options.least_percent = higher_percents[i];
	hidden = print_selection(out, table, &selection);
	if (hidden && !table->options->output->quiet)
		fprintf(out,
			"\n# Left out: %zu row%s of start-up code or below %g%%. --percent-limit "
			"sets that; -g shows every tree in full.\n",
			hidden, hidden == 1 ? "" : "s", table->style.options.least_percent);
}

static bool merges_threads(const struct event_table *table)
{
	vector_for_each(entry, &table->event->entries) {
		const struct thread *thread = profile_thread(table->profile, entry->thread);

		if (thread->program != thread->comm)
			return table->rows.by_program;
	}
	return false;
}

static void print_event(FILE *out, const struct profile *profile, const struct profile_event *event,
			const struct overhead_options *options)
{
	const struct tree_options *tree = &options->tree;
	CLEANUP(table_fini)
	struct event_table table = {
		.profile = profile,
		.event = event,
		.options = options,
		.style = { event, *tree, options->output->color, .compact = !tree->given },
		.children = overhead_has_children(profile, event, options),
	};
	const bool with_trees = tree->type != TREE_NONE &&
				(tree->given || !options->output->separator) &&
				overhead_has_callers(profile, event);

	/* Every caller of a probe or a counted function matters, with its exact number. */
	if (!tree->given && !table.children && profile_traits(event)->is_exact) {
		table.style.options.value = TREE_COUNT;
		table.style.options.least_percent = options->rows->percent_limit;
		table.style.compact = false;
	}
	overhead_make_rows(&table.rows, profile, event, options);
	if (!options->output->quiet && merges_threads(&table))
		fputs("# A program's threads are shown as one; -s comm,dso,sym keeps them apart\n",
		      out);
	if (with_trees && table.children && !tree->given && !tree->callers_first &&
	    rows_use_key(&table.rows, SORT_SYMBOL) && !rows_split_functions(&table.rows))
		print_in_brief(out, &table);
	else
		print_in_full(out, &table, with_trees);
}

void overhead_write_text(FILE *out, const struct profile *profile,
			 const struct overhead_options *options)
{
	if (!options->output->quiet)
		header_print_recording(out, profile);
	vector_for_each(event, &profile->events) {
		if (event != profile->events.items)
			putc('\n', out);
		if (!options->output->quiet)
			header_print_event(out, profile, event, false);
		if (event->entries.count)
			print_event(out, profile, event, options);
	}
}
