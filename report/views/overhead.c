#include "report/views/overhead.h"

#include "report/format/fields.h"
#include "report/load/filter.h"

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

void overhead_make_rows(struct rows *rows, const struct profile *profile,
			const struct profile_event *event, const struct overhead_options *options)
{
	static const enum sort_key keys[] = { SORT_COMM, SORT_DSO, SORT_SYMBOL };
	const bool filtered = overhead_filters_rows(options);
	const bool children = overhead_has_children(profile, event, options);
	size_t count = 0;

	rows_init(rows, profile, options->rows, keys, ARRAY_COUNT(keys));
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
}

bool overhead_filters_rows(const struct overhead_options *options)
{
	const struct filter_options *filter = options->filter;

	return (filter->dsos.count || filter->symbols.count) && !filter->relative &&
	       options->rows->children != CHOICE_NO && !options->is_browsed &&
	       (!options->rows->sort_keys.count || row_options_sort_by(options->rows, SORT_SYMBOL));
}

static void write_weights(struct fields *fields, const struct profile_event *event,
			  const struct row *row, bool children)
{
	fields_text(fields, "event", event->name);
	fields_percent(fields, "self_percent", profile_percent(event, row->now.self.value));
	fields_number(fields, "self_samples", row->now.self.samples);
	fields_number(fields, "self_period", row->now.self.value);
	if (children) {
		fields_percent(fields, "children_percent",
			       profile_percent(event, row->now.total.value));
		fields_number(fields, "children_samples", row->now.total.samples);
		fields_number(fields, "children_period", row->now.total.value);
	}
	fields_number(fields, "calls", row->now.self.calls);
}

/* The columns follow from the options alone, so that a script can rely on them. */
static void write_rows(struct fields *fields, const struct profile *profile,
		       const struct overhead_options *options)
{
	const bool children = options->rows->children != CHOICE_NO;

	vector_for_each(event, &profile->events) {
		CLEANUP(rows_fini) struct rows rows;

		overhead_make_rows(&rows, profile, event, options);
		if (fields_begin_headings(fields)) {
			write_weights(fields, event, &(struct row){ 0 }, children);
			fields_keys(fields, &rows, NULL);
			fields_end(fields);
		}
		vector_for_each(row, &rows.all) {
			fields_begin(fields);
			write_weights(fields, event, row, children);
			fields_keys(fields, &rows, row);
			fields_end(fields);
		}
	}
}

static void write_json(FILE *out, const struct profile *profile,
		       const struct overhead_options *options)
{
	struct json json = { out, .line_depth = 2 };

	json_begin_object(&json, NULL);
	fields_write_events(&json, "events", profile);
	json_begin_array(&json, "rows");
	write_rows(&(struct fields){ .json = &json }, profile, options);
	json_end_array(&json);
	json_end_object(&json);
}

void overhead_write_fields(FILE *out, const struct profile *profile,
			   const struct overhead_options *options)
{
	if (options->output->format == FORMAT_JSON)
		write_json(out, profile, options);
	else
		write_rows(&(struct fields){ .csv = { out } }, profile, options);
}
