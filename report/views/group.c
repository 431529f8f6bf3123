#include "report/views/group.h"

#include "report/format/table_text.h"
#include "report/profile/filter.h"
#include "report/profile/header.h"
#include "report/views/key_columns.h"

enum {
	/* With fewer on either side, chance moves a ratio by a third or more. */
	LEAST_SAMPLES = 10
};

struct group {
	const struct profile *profile;
	struct rows rows;
	VECTOR(struct weight) weights; /* by row, and then by event */
	VECTOR(size_t) order;	       /* of the rows that are shown */
	struct string_set headings;
	VECTOR(double) scales; /* by event: from a value to what ratios are taken of */
};

static void group_fini(struct group *group)
{
	rows_fini(&group->rows);
	vector_fini(&group->weights);
	vector_fini(&group->order);
	vector_fini(&group->scales);
	string_set_fini(&group->headings);
}

static struct weight *weights_of(const struct group *group, size_t row)
{
	return &group->weights.items[row * group->profile->events.count];
}

/*
 * Time is in milliseconds, which gives ratios of a readable size. An event that shared the PMU was
 * sampled for only part of its count, and each function gets its share of the rest.
 */
static double scale_of(const struct profile_event *event)
{
	const uint64_t sampled = event->total.value - profile_value_with(event, ENTRY_NOT_SAMPLED);

	if (profile_measures_time(event))
		return 1.0 / NS_PER_MS;
	return sampled ? (double)event->total.value / (double)sampled : 1;
}

/* One set of rows takes each event in turn, so that a row has one index for all. */
static void add_events(struct group *group, bool children)
{
	const event_list *events = &group->profile->events;

	for (size_t event = 0; event < events->count; event++) {
		rows_add_event(&group->rows, &events->items[event],
			       children ? ROWS_TOTALS : ROWS_SELF);
		vector_push(&group->scales, scale_of(&events->items[event]));
		vector_extend_to(&group->weights, group->rows.all.count * events->count);
		for (size_t i = 0; i < group->rows.all.count; i++) {
			struct row *row = &group->rows.all.items[i];

			weights_of(group, i)[event] = row->now.total;
			row->now = (struct row_weights){ 0 };
		}
	}
}

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct group *group = context;
	const size_t a = *(const size_t *)left, b = *(const size_t *)right;

	for (size_t i = 0; i < group->profile->events.count; i++)
		if (weights_of(group, a)[i].value != weights_of(group, b)[i].value)
			return COMPARE(weights_of(group, b)[i].value,
				       weights_of(group, a)[i].value);
	return rows_compare_keys(&group->rows, &group->rows.all.items[a],
				 &group->rows.all.items[b]);
}

static void choose_rows(struct group *group, const struct overhead_options *options)
{
	const event_list *events = &group->profile->events;

	for (size_t row = 0; row < group->rows.all.count; row++) {
		bool is_shown = false;

		for (size_t i = 0; i < events->count; i++)
			is_shown = is_shown || profile_percent(&events->items[i],
							       weights_of(group, row)[i].value) >=
						       options->rows->percent_limit;
		if (is_shown &&
		    (!overhead_filters_rows(options) ||
		     filter_passes_function(
			     options->filter,
			     profile_function(
				     group->profile,
				     rows_function(&group->rows, &group->rows.all.items[row])))))
			vector_push(&group->order, row);
	}
	vector_sort_with(&group->order, compare_rows, group);
}

/* Where every occurrence is a sample, few are as good as many. */
static bool is_reliable(const struct profile_event *event, const struct weight *weight)
{
	return weight->samples >= LEAST_SAMPLES || profile_traits(event)->is_exact ||
	       event->counter.period == 1;
}

static void put_ratio(struct table *table, const struct group *group, size_t row, size_t event)
{
	const struct profile_event *events = group->profile->events.items;
	const struct weight *weights = weights_of(group, row);

	if (!weights[0].value || !is_reliable(&events[0], &weights[0]) ||
	    !is_reliable(&events[event], &weights[event])) {
		table_put_text(table, "");
		return;
	}

	const double ratio = (double)weights[event].value * group->scales.items[event] /
			     ((double)weights[0].value * group->scales.items[0]);

	table_put_formatted(table, NULL, ratio < 1000 ? "%.3g" : "%.0f", ratio);
}

static void add_ratio_column(struct table *table, struct group *group,
			     const struct profile_event *event)
{
	const struct profile_event *first = group->profile->events.items;
	AUTO_FREE char *heading =
		xasprintf("%s%s per %s%s", profile_measures_time(event) ? "ms of " : "",
			  event->name, profile_measures_time(first) ? "ms of " : "", first->name);

	table_add_column(table,
			 (struct column){ .heading = string_set_text(
						  &group->headings,
						  string_set_intern(&group->headings, heading)),
					  .kind = COLUMN_FIGURE });
}

static void write_text(FILE *out, struct group *group, const struct overhead_options *options)
{
	const event_list *events = &group->profile->events;
	CLEANUP(table_fini) struct table table = { 0 };

	if (!options->output->quiet) {
		header_print_recording(out, group->profile);
		vector_for_each(event, events)
			header_print_event(out, group->profile, event, false);
	}
	vector_for_each(event, events) {
		table_add_column(&table,
				 (struct column){ .heading = event->name, .kind = COLUMN_FIGURE });
		if (options->show_samples)
			table_add_column(&table, (struct column){ .heading = "Samples",
								  .kind = COLUMN_UNSIGNED });
		if (options->show_period)
			table_add_column(&table, (struct column){ .heading = "Period",
								  .kind = COLUMN_UNSIGNED });
	}
	for (size_t i = 1; i < events->count; i++)
		add_ratio_column(&table, group, &events->items[i]);
	key_columns_add(&table, &group->rows);
	vector_for_each(row, &group->order) {
		const struct weight *weights = weights_of(group, *row);

		for (size_t i = 0; i < events->count; i++) {
			table_put_formatted(&table, NULL, "%.2f%%",
					    profile_percent(&events->items[i], weights[i].value));
			if (options->show_samples)
				table_put(&table, weights[i].samples);
			if (options->show_period)
				table_put(&table, weights[i].value);
		}
		for (size_t i = 1; i < events->count; i++)
			put_ratio(&table, group, *row, i);
		key_columns_put(&table, &group->rows, &group->rows.all.items[*row]);
	}
	table_print(out, &table, options->output);
}

void group_write(FILE *out, const struct profile *profile, const struct overhead_options *options)
{
	CLEANUP(group_fini) struct group group = { .profile = profile };

	overhead_init_rows(&group.rows, profile, options->rows);
	add_events(&group, options->rows->children == CHOICE_YES);
	choose_rows(&group, options);
	write_text(out, &group, options);
}
