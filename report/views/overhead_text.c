#include "base/number.h"
#include "report/format/color.h"
#include "report/format/table_text.h"
#include "report/profile/header.h"
#include "report/profile/start_up.h"
#include "report/views/brief_trees.h"
#include "report/views/key_columns.h"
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

struct event_view {
	const struct profile *profile;
	const struct profile_event *event;
	const struct overhead_options *options;
	struct rows rows;
	struct tree_style style;
	bool children;
	VECTOR(enum overhead_field) fields; /* empty for the usual columns */
};

static void event_view_fini(struct event_view *view)
{
	rows_fini(&view->rows);
	vector_fini(&view->fields);
}

static bool shows_samples(const struct event_view *view)
{
	return !profile_counts_calls(view->event) &&
	       (view->options->show_samples || profile_traits(view->event)->is_exact);
}

static void add_number(struct table *table, const char *heading, enum column_kind kind,
		       uint8_t least_width)
{
	table_add_column(
		table,
		(struct column){ .heading = heading, .kind = kind, .least_width = least_width });
}

static void put_percent(struct table *table, double percent)
{
	table_put_formatted(table, color_of_percent(percent), "%.2f%%", percent);
}

/* Those of --fields, and then the sort keys that it does not name. */
static void list_fields(struct event_view *view)
{
	uint64_t listed = 0;

	vector_for_each(field, &view->options->fields) {
		if (!(listed >> *field & 1))
			vector_push(&view->fields, *field);
		listed |= UINT64_C(1) << *field;
	}
	for (size_t i = 0; i < view->rows.key_count; i++) {
		const unsigned field = FIELD_FIRST_KEY + view->rows.keys[i];

		if (!(listed >> field & 1))
			vector_push(&view->fields, (enum overhead_field)field);
	}
}

static void add_chosen_columns(struct table *table, const struct event_view *view)
{
	vector_for_each(field, &view->fields)
		if (*field == FIELD_SELF)
			add_number(table, view->children ? "Self" : "Overhead", COLUMN_FIGURE,
				   PERCENT_WIDTH);
		else if (*field == FIELD_CHILDREN)
			add_number(table, "Children", COLUMN_FIGURE, PERCENT_WIDTH);
		else if (*field < FIELD_FIRST_KEY)
			add_number(table, *field == FIELD_SAMPLES ? "Samples" : "Period",
				   COLUMN_UNSIGNED, COUNT_WIDTH);
		else
			key_column_add(table, (enum sort_key)(*field - FIELD_FIRST_KEY));
}

static void put_chosen_columns(struct table *table, const struct event_view *view,
			       const struct row *row)
{
	const struct weight *self = &row->now.self;

	vector_for_each(field, &view->fields)
		if (*field == FIELD_SELF)
			put_percent(table, profile_percent(view->event, self->value));
		else if (*field == FIELD_CHILDREN)
			put_percent(table, profile_percent(view->event, row->now.total.value));
		else if (*field < FIELD_FIRST_KEY)
			table_put(table, *field == FIELD_SAMPLES ? self->samples : self->value);
		else
			key_column_put(table, &view->rows, row,
				       (enum sort_key)(*field - FIELD_FIRST_KEY));
}

static void add_columns(struct table *table, const struct event_view *view)
{
	const struct profile_event *event = view->event;

	if (view->fields.count) {
		add_chosen_columns(table, view);
		return;
	}
	if (view->children)
		add_number(table, "Children", COLUMN_FIGURE, PERCENT_WIDTH);
	add_number(table, view->children ? "Self" : "Overhead", COLUMN_FIGURE, PERCENT_WIDTH);
	if (shows_samples(view))
		add_number(table, profile_traits(event)->count_name, COLUMN_UNSIGNED, COUNT_WIDTH);
	if (view->options->show_period)
		add_number(table, "Period", COLUMN_UNSIGNED, COUNT_WIDTH);
	if (event->unit == UNIT_MICROSECONDS && view->children)
		add_number(table, "Total time", COLUMN_FIGURE, 0);
	if (event->unit == UNIT_MICROSECONDS)
		add_number(table, "Self time", COLUMN_FIGURE, 0);
	if (event->unit == UNIT_BYTES && view->children)
		add_number(table, "Total size", COLUMN_FIGURE, 0);
	if (event->unit == UNIT_BYTES)
		add_number(table, "Self size", COLUMN_FIGURE, 0);
	if (profile_traits(event)->is_heap)
		add_number(table, "Blocks", COLUMN_UNSIGNED, COUNT_WIDTH);
	if (profile_counts_calls(event))
		add_number(table, "Calls", COLUMN_UNSIGNED, COUNT_WIDTH);
	key_columns_add(table, &view->rows);
}

static void put_row(struct table *table, const struct event_view *view, const struct row *row)
{
	const struct profile_event *event = view->event;
	const struct row_weights *weights = &row->now;

	if (view->fields.count) {
		put_chosen_columns(table, view, row);
		return;
	}
	if (view->children)
		put_percent(table, profile_percent(event, weights->total.value));
	put_percent(table, profile_percent(event, weights->self.value));
	if (shows_samples(view))
		table_put(table, weights->self.samples);
	if (view->options->show_period)
		table_put(table, weights->self.value);
	if (event->unit == UNIT_MICROSECONDS && view->children)
		table_put_text(table, number_format_duration(weights->total.value).text);
	if (event->unit == UNIT_MICROSECONDS)
		table_put_text(table, number_format_duration(weights->self.value).text);
	if (event->unit == UNIT_BYTES && view->children)
		table_put_text(table, number_format_size(weights->total.value).text);
	if (event->unit == UNIT_BYTES)
		table_put_text(table, number_format_size(weights->self.value).text);
	if (event->unit == UNIT_BLOCKS)
		table_put(table, weights->self.value);
	if (profile_counts_calls(event) || event->unit == UNIT_BYTES)
		table_put(table, weights->self.calls);
	key_columns_put(table, &view->rows, row);
}

static void print_in_full(FILE *out, struct event_view *view, bool with_trees)
{
	const size_t count = view->rows.all.count;
	CLEANUP(table_fini) struct table table = { 0 };
	CLEANUP(row_trees_freep)
	struct row_trees *trees =
		with_trees ? row_trees_new(&view->rows, count, &view->style, view->children) : NULL;

	add_columns(&table, view);
	vector_for_each(row, &view->rows.all)
		put_row(&table, view, row);

	CLEANUP(table_printer_fini) struct table_printer printer;

	table_printer_init(&printer, &table, view->options->output);
	table_print_headings(out, &printer);
	for (size_t i = 0; i < count && !ferror(out); i++) {
		table_print_row(out, &printer, i);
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

static uint64_t find_hot_self(const struct event_view *view)
{
	CLEANUP(vector_fini) VECTOR(uint64_t) values = { 0 };

	vector_for_each(row, &view->rows.all)
		if (row->now.self.value && profile_percent(view->event, row->now.self.value) >=
						   view->style.options.least_percent)
			vector_push(&values, row->now.self.value);
	vector_sort(&values, compare_falling);
	if (values.count > BRIEF_HOT_COUNT)
		return values.items[BRIEF_HOT_COUNT] + 1;
	return values.count ? vector_last(&values) : UINT64_MAX;
}

static bool is_selected(const struct event_view *view, const struct selection *selection,
			const struct row *row)
{
	if (row->now.self.value >= selection->hot_self || view->options->filter->symbols.count)
		return true;
	return !selection->start_up.functions[rows_function(&view->rows, row)] &&
	       profile_percent(view->event, row->now.total.value) >=
		       view->style.options.least_percent;
}

/* Returns the number of rows left out. */
static size_t print_selection(FILE *out, const struct event_view *view,
			      const struct selection *selection)
{
	CLEANUP(table_fini) struct table table = { 0 };
	size_t line = 0;

	add_columns(&table, view);
	vector_for_each(row, &view->rows.all)
		if (is_selected(view, selection, row))
			put_row(&table, view, row);

	CLEANUP(table_printer_fini) struct table_printer printer;

	table_printer_init(&printer, &table, view->options->output);
	table_print_headings(out, &printer);
	brief_trees_restart(selection->trees);
	vector_for_each(row, &view->rows.all)
		if (is_selected(view, selection, row)) {
			table_print_row(out, &printer, line++);
			if (brief_trees_print(out, selection->trees, row, &view->style))
				putc('\n', out);
		}
	return view->rows.all.count - line;
}

static size_t count_lines(const struct event_view *view, const struct selection *selection)
{
	AUTO_FREE char *text = NULL;
	size_t size = 0, count = 0;
	FILE *draft = open_memstream(&text, &size);

	if (!draft)
		memory_exhausted();
	print_selection(draft, view, selection);
	fclose(draft);
	for (size_t i = 0; i < size; i++)
		count += text[i] == '\n';
	return count;
}

/* Raises the threshold until the view is short enough to read. */
static void print_in_brief(FILE *out, struct event_view *view)
{
	static const double higher_percents[] = { 1, 2, 3, 5, 10 };
	CLEANUP(selection_fini) struct selection selection = { .hot_self = find_hot_self(view) };
	const bool limit_given = view->options->rows->limit_given;
	size_t hidden;

	view->rows.name_width = BRIEF_NAME_WIDTH;
	start_up_init(&selection.start_up, view->profile);
	selection.trees = brief_trees_new(&view->rows, view->event, &selection.start_up);
	for (size_t i = 0; !limit_given && i < ARRAY_COUNT(higher_percents) &&
			   count_lines(view, &selection) > BRIEF_LINE_COUNT;
	     i++)
		view->style.options.least_percent = higher_percents[i];
	hidden = print_selection(out, view, &selection);
	if (hidden && !view->options->output->quiet)
		fprintf(out,
			"\n# Left out: %zu row%s of start-up code or below %g%%. --percent-limit "
			"sets that; -g shows every tree in full.\n",
			hidden, hidden == 1 ? "" : "s", view->style.options.least_percent);
}

static bool merges_threads(const struct event_view *view)
{
	vector_for_each(entry, &view->event->entries) {
		const struct thread *thread = profile_thread(view->profile, entry->thread);

		if (thread->program != thread->comm)
			return view->rows.by_program;
	}
	return false;
}

static void print_event(FILE *out, const struct profile *profile, const struct profile_event *event,
			const struct overhead_options *options)
{
	const struct tree_options *tree = &options->tree;
	CLEANUP(event_view_fini)
	struct event_view view = {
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
	if (!tree->given && !view.children && profile_traits(event)->is_exact) {
		view.style.options.value = TREE_COUNT;
		view.style.options.least_percent = options->rows->percent_limit;
		view.style.compact = false;
	}
	overhead_make_rows(&view.rows, profile, event, options);
	if (options->fields.count)
		list_fields(&view);
	if (!options->output->quiet && merges_threads(&view))
		fputs("# A program's threads are shown as one; -s comm,dso,sym keeps them apart\n",
		      out);
	if (with_trees && view.children && !tree->given && !tree->callers_first &&
	    !rows_use_key(&view.rows, SORT_TIME) && rows_use_key(&view.rows, SORT_SYMBOL) &&
	    !rows_split_functions(&view.rows))
		print_in_brief(out, &view);
	else
		print_in_full(out, &view, with_trees);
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
