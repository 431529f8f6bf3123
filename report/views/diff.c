#include "report/views/diff.h"

#include "report/format/color.h"
#include "report/format/table_data.h"
#include "report/format/table_text.h"
#include "report/profile/comparison.h"
#include "report/profile/facts.h"
#include "report/profile/header.h"
#include "report/views/key_columns.h"

#include <inttypes.h>
#include <math.h>

enum {
	BRIEF_NOISE_ROWS = 20,
	AMOUNT_DECIMALS = 3,
	RATIO_DECIMALS = 6,
	FIGURE_WIDTH = 8,
};

struct difference {
	const struct row *row;
	const struct change *change;
};

struct diff {
	const struct diff_options *options;
	const struct profile_event *event;
	struct comparison comparison;
	VECTOR(struct difference) differences; /* real ones first, and the largest first */
};

static void diff_fini(struct diff *diff)
{
	comparison_fini(&diff->comparison);
	vector_fini(&diff->differences);
}

static double percent_of_amount(double part, double whole)
{
	return whole > 0 ? 100 * part / whole : 0;
}

static double delta_percent(const struct diff *diff, const struct change *change)
{
	return comparison_percent(&diff->comparison, change->now - change->base);
}

static int compare_differences(const void *left, const void *right, void *rows)
{
	const struct difference *a = left, *b = right;
	int order =
		COMPARE(a->change->verdict == VERDICT_NOISE, b->change->verdict == VERDICT_NOISE);

	if (!order)
		order = COMPARE(fabs(b->change->now - b->change->base),
				fabs(a->change->now - a->change->base));
	if (!order)
		order = COMPARE(b->change->now, a->change->now);
	return order ? order : rows_compare_keys(rows, a->row, b->row);
}

static void list_differences(struct diff *diff)
{
	const struct rows *rows = &diff->comparison.rows;
	const change_list *changes = comparison_changes(&diff->comparison);

	for (size_t i = 0; i < changes->count; i++)
		if (fabs(delta_percent(diff, &changes->items[i])) >=
		    diff->options->rows->percent_limit)
			vector_push(&diff->differences,
				    (struct difference){ .row = &rows->all.items[i],
							 .change = &changes->items[i] });
	vector_sort_with(&diff->differences, compare_differences, rows);
}

static void print_runs(FILE *out, const struct profile_event *event)
{
	if (change_has_spread(event))
		fprintf(out,
			"# Runs: %zu before, %zu now. Amounts are their means, and their spread is "
			"the noise\n",
			event->base->runs.count, event->runs.count);
}

static void print_header(FILE *out, const struct diff *diff, const struct profile *profile)
{
	const struct profile_event *event = diff->event;
	const struct change *total = &diff->comparison.total;
	const bool has_totals = diff->comparison.totals.count;

	header_print_recording(out, profile);
	header_print_event(out, profile, event, false);
	fprintf(out, "#\n# Base: %" PRIu64 " samples of event '%s'\n", event->base->total.samples,
		event->base->name);
	print_runs(out, event);
	if (!facts_are_complete(&profile->base_facts))
		fprintf(out, "# The base %s, so it seems faster than it was\n",
			profile->base_facts.partly_read ? "was only partly read" : "lost samples");
	if (diff->comparison.relative)
		fputs("# The base is scaled to the new total, so only shares are compared\n", out);
	else
		fprintf(out, "# Total: %s before, %s now: %+.2f%%, %s\n",
			change_format_amount(event, total->base).text,
			change_format_amount(event, total->now).text, delta_percent(diff, total),
			change_verdict_name(event, total));
	if (!has_totals && profile_traits(event)->is_waiting)
		fputs("# A wait counts for the innermost function outside the kernel and the "
		      "language's library\n",
		      out);
	fprintf(out,
		"# Delta is the change in %s, as a share of the base's total; Change is against "
		"the row's own base\n",
		has_totals ? "a row with its callees" : "a row's own weight");
}

static void put_difference(struct table *table, const struct diff *diff,
			   const struct difference *difference)
{
	static const char *const colors[VERDICT_COUNT] = {
		[VERDICT_NOISE] = ANSI_FAINT,
		[VERDICT_SLOWER] = ANSI_RED,
		[VERDICT_FASTER] = ANSI_GREEN,
	};
	const struct change *change = difference->change;
	const char *color = colors[change->verdict];

	table_put_formatted(table, NULL, "%.2f%%",
			    percent_of_amount(change->base, diff->comparison.total.base));
	table_put_formatted(table, color, "%+.2f%%", delta_percent(diff, change));
	table_put_text(table, change_format_amount(diff->event, change->base).text);
	table_put_text(table, change_format_amount(diff->event, change->now).text);
	table_put_formatted(table, color, "%s", change_format_ratio(change).text);
	table_put_formatted(table, color, "%s", change_verdict_name(diff->event, change));
	key_columns_put(table, &diff->comparison.rows, difference->row);
}

static void write_text(FILE *out, const struct diff *diff)
{
	static const struct column columns[] = {
		{ .heading = "Baseline", .kind = COLUMN_FIGURE, .least_width = FIGURE_WIDTH },
		{ .heading = "Delta", .kind = COLUMN_FIGURE, .least_width = FIGURE_WIDTH },
		{ .heading = "Before", .kind = COLUMN_FIGURE, .least_width = FIGURE_WIDTH },
		{ .heading = "Now", .kind = COLUMN_FIGURE, .least_width = FIGURE_WIDTH },
		{ .heading = "Change", .kind = COLUMN_FIGURE, .least_width = FIGURE_WIDTH },
		{ .heading = "Verdict", .kind = COLUMN_TEXT },
	};
	const struct diff_options *options = diff->options;
	CLEANUP(table_fini) struct table table = { 0 };
	size_t noise_count = 0;

	table_add_columns(&table, columns, ARRAY_COUNT(columns));
	key_columns_add(&table, &diff->comparison.rows);
	vector_for_each(difference, &diff->differences) {
		noise_count +=
			!options->rows->limit_given && difference->change->verdict == VERDICT_NOISE;
		if (noise_count <= BRIEF_NOISE_ROWS)
			put_difference(&table, diff, difference);
	}
	table_print(out, &table, options->output);
	if (noise_count > BRIEF_NOISE_ROWS && !options->output->quiet)
		fprintf(out,
			"\n# Left out: %zu more rows with no real change; --percent-limit 0 shows "
			"them.\n",
			noise_count - BRIEF_NOISE_ROWS);
}

static uint64_t per_run(uint64_t sum, const struct profile_event *side)
{
	const uint64_t runs = MAX(side->runs.count, 1);

	return sum / runs + (2 * (sum % runs) >= runs);
}

static void add_change_fields(struct table *table)
{
	static const struct column columns[] = {
		{ .key = "base_samples", .kind = COLUMN_UNSIGNED },
		{ .key = "samples", .kind = COLUMN_UNSIGNED },
		{ .key = "base_period", .kind = COLUMN_UNSIGNED },
		{ .key = "period", .kind = COLUMN_UNSIGNED },
		SHARE_COLUMN("base_percent"),
		SHARE_COLUMN("percent"),
		SHARE_COLUMN("delta_percent"),
		SHARE_COLUMN("noise_percent"),
		{ .key = "verdict", .kind = COLUMN_TEXT },
		{ .key = "before",
		  .kind = COLUMN_REAL,
		  .is_json_only = true,
		  .decimals = AMOUNT_DECIMALS },
		{ .key = "now",
		  .kind = COLUMN_REAL,
		  .is_json_only = true,
		  .decimals = AMOUNT_DECIMALS },
		{ .key = "ratio",
		  .kind = COLUMN_REAL,
		  .is_json_only = true,
		  .decimals = RATIO_DECIMALS },
	};

	table_add_columns(table, columns, ARRAY_COUNT(columns));
}

static void put_change(struct table *table, const struct diff *diff, const struct change *change)
{
	const struct profile_event *event = diff->event;
	const struct change *total = &diff->comparison.total;

	table_put(table, per_run(change->base_sum.samples, event->base));
	table_put(table, per_run(change->now_sum.samples, event));
	table_put(table, per_run(change->base_sum.value, event->base));
	table_put(table, per_run(change->now_sum.value, event));
	table_put_real(table, percent_of_amount(change->base, total->base));
	table_put_real(table, percent_of_amount(change->now, total->now));
	table_put_real(table, delta_percent(diff, change));
	table_put_real(table, comparison_percent(&diff->comparison, change->noise));
	table_put_text(table, change_verdict_name(event, change));
	table_put_real(table, change->base);
	table_put_real(table, change->now);
	table_put_real(table, change_ratio(change));
}

static void tabulate_rows(struct table *table, const struct diff *diff)
{
	key_fields_add(table, &diff->comparison.rows);
	add_change_fields(table);
	vector_for_each(difference, &diff->differences) {
		key_fields_put(table, &diff->comparison.rows, difference->row);
		put_change(table, diff, difference->change);
	}
}

static void write_csv(FILE *out, const struct diff *diff)
{
	CLEANUP(table_fini) struct table rows = { 0 };

	tabulate_rows(&rows, diff);
	table_write_csv(out, &rows);
}

static void write_json(FILE *out, const struct diff *diff)
{
	struct json json = { .out = out, .line_depth = 2 };
	CLEANUP(table_fini) struct table total = { 0 };
	CLEANUP(table_fini) struct table rows = { 0 };

	add_change_fields(&total);
	put_change(&total, diff, &diff->comparison.total);
	tabulate_rows(&rows, diff);
	json_begin_object(&json, NULL);
	json_string(&json, "event", diff->event->name);
	json_unsigned(&json, "base_runs", diff->event->base->runs.count);
	json_unsigned(&json, "runs", diff->event->runs.count);
	table_write_json_row(&json, "total", &total, 0);
	table_write_json(&json, "rows", &rows);
	json_end_object(&json);
}

static void warn_of_missing_run(const struct profile_event *side)
{
	if (side->missing_run && side->runs.count)
		print_notice("%s has no samples of '%s', and is left out", side->missing_run,
			     side->name);
}

bool diff_write(FILE *out, const struct profile *profile, const struct diff_options *options,
		struct error *error)
{
	CLEANUP(diff_fini)
	struct diff diff = { .options = options, .event = &profile->events.items[0] };

	(void)error;
	if (!options->gated) {
		warn_of_missing_run(diff.event->base);
		warn_of_missing_run(diff.event);
	}
	comparison_init(&diff.comparison, profile, diff.event, options->rows,
			options->filter->relative);
	list_differences(&diff);
	if (options->output->format == FORMAT_CSV) {
		write_csv(out, &diff);
	} else if (options->output->format == FORMAT_JSON) {
		write_json(out, &diff);
	} else {
		if (!options->output->quiet)
			print_header(out, &diff, profile);
		write_text(out, &diff);
	}
	return true;
}
