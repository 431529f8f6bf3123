#include "report/views/overhead.h"

#include "report/format/table_data.h"
#include "report/profile/filter.h"
#include "report/views/event_totals.h"
#include "report/views/key_columns.h"

bool overhead_has_callers(const struct profile *profile, const struct profile_event *event)
{
	vector_for_each(entry, &event->entries)
		if (profile_path(profile, profile_physical_path(profile, entry->path))->callers)
			return true;
	return false;
}

/* Of a counted call or a probe's hit one asks who came there, not what happened below. */
bool overhead_has_children(const struct profile *profile, const struct profile_event *event,
			   const struct overhead_options *options)
{
	if (event->unit == UNIT_CALLS || options->rows->children == CHOICE_NO)
		return false;
	return (options->rows->children == CHOICE_YES || !profile_traits(event)->is_exact) &&
	       overhead_has_callers(profile, event);
}

void overhead_init_rows(struct rows *rows, const struct profile *profile,
			const struct row_options *options)
{
	static const enum sort_key keys[] = { SORT_COMM, SORT_DSO, SORT_SYMBOL };

	rows_init(rows, profile, options, keys, ARRAY_COUNT(keys));
}

void overhead_make_rows(struct rows *rows, const struct profile *profile,
			const struct profile_event *event, const struct overhead_options *options)
{
	const bool filtered = overhead_filters_rows(options);
	const bool children = overhead_has_children(profile, event, options);
	size_t count = 0;

	overhead_init_rows(rows, profile, options->rows);
	rows->by_program = options->is_browsed ? !options->keeps_threads_apart : children;
	rows_add_event(rows, event, children ? ROWS_TOTALS : ROWS_SELF);
	vector_for_each(row, &rows->all)
		if (profile_percent(event, row->now.total.value) >= options->rows->percent_limit &&
		    (!filtered ||
		     filter_passes_function(options->filter,
					    profile_function(profile, rows_function(rows, row)))))
			rows->all.items[count++] = *row;
	rows->all.count = count;
	rows_sort(rows);
	if (options->row_limit && !options->is_browsed)
		rows->all.count = (size_t)MIN(count, options->row_limit);
}

bool overhead_filters_rows(const struct overhead_options *options)
{
	const struct filter_options *filter = options->filter;

	return (filter->dsos.count || filter->symbols.count) && !filter->relative &&
	       options->rows->children != CHOICE_NO && !options->is_browsed &&
	       (!options->rows->sort_keys.count || row_options_sort_by(options->rows, SORT_SYMBOL));
}

/* The columns follow from the options alone, so that a script can rely on them. */
static void add_fields(struct table *table, const struct rows *rows, bool children)
{
	static const struct column self[] = {
		{ .key = "event", .kind = COLUMN_TEXT },
		SHARE_COLUMN("self_percent"),
		{ .key = "self_samples", .kind = COLUMN_UNSIGNED },
		{ .key = "self_period", .kind = COLUMN_UNSIGNED },
	};
	static const struct column totals[] = {
		SHARE_COLUMN("children_percent"),
		{ .key = "children_samples", .kind = COLUMN_UNSIGNED },
		{ .key = "children_period", .kind = COLUMN_UNSIGNED },
	};

	table_add_columns(table, self, ARRAY_COUNT(self));
	if (children)
		table_add_columns(table, totals, ARRAY_COUNT(totals));
	table_add_column(table, (struct column){ .key = "calls", .kind = COLUMN_UNSIGNED });
	key_fields_add(table, rows);
}

static void put_weight(struct table *table, const struct profile_event *event,
		       const struct weight *weight)
{
	table_put_real(table, profile_percent(event, weight->value));
	table_put(table, weight->samples);
	table_put(table, weight->value);
}

static void put_event(struct table *table, const struct profile *profile,
		      const struct profile_event *event, const struct overhead_options *options)
{
	const bool children = options->rows->children != CHOICE_NO;
	CLEANUP(rows_fini) struct rows rows;

	overhead_make_rows(&rows, profile, event, options);
	if (!table->columns.count)
		add_fields(table, &rows, children);
	vector_for_each(row, &rows.all) {
		table_put_text(table, event->name);
		put_weight(table, event, &row->now.self);
		if (children)
			put_weight(table, event, &row->now.total);
		table_put(table, event->unit == UNIT_BLOCKS ? 0 : row->now.self.calls);
		key_fields_put(table, &rows, row);
	}
}

void overhead_write_fields(FILE *out, const struct profile *profile,
			   const struct overhead_options *options)
{
	CLEANUP(table_fini) struct table table = { 0 };
	struct json json = { .out = out, .line_depth = 2 };

	vector_for_each(event, &profile->events)
		put_event(&table, profile, event, options);
	if (options->output->format == FORMAT_CSV) {
		table_write_csv(out, &table);
		return;
	}
	json_begin_object(&json, NULL);
	event_totals_write(&json, "events", profile);
	table_write_json(&json, "rows", &table);
	json_end_object(&json);
}
