#include "report/views/diff.h"

#include "base/number.h"
#include "report/format/columns.h"
#include "report/format/fields.h"
#include "report/load/facts.h"
#include "report/profile/change.h"
#include "report/profile/header.h"

#include <inttypes.h>
#include <math.h>

enum {
	BRIEF_NOISE_ROWS = 20
};

struct difference {
	const struct row *row;
	struct change change;
};

struct comparison {
	const struct profile_event *event;
	struct rows rows;
	struct change total;
	VECTOR(struct difference) differences; /* real ones first, and the largest first */
};

static void comparison_fini(struct comparison *comparison)
{
	rows_fini(&comparison->rows);
	vector_fini(&comparison->differences);
}

static double percent_of_size(double part, double whole)
{
	return whole > 0 ? 100 * part / whole : 0;
}

/* As a share of the base's total; of the new total if the base is empty. */
static double growth_of(const struct comparison *comparison, struct change change)
{
	const struct change total = comparison->total;

	return percent_of_size(change.now - change.base, total.base > 0 ? total.base : total.now);
}

static int compare_differences(const void *left, const void *right, void *rows)
{
	const struct difference *a = left, *b = right;
	int order = COMPARE(change_exceeds_noise(b->change), change_exceeds_noise(a->change));

	if (!order)
		order = COMPARE(fabs(b->change.now - b->change.base),
				fabs(a->change.now - a->change.base));
	if (!order)
		order = COMPARE(b->change.now, a->change.now);
	return order ? order : rows_compare_keys(rows, a->row, b->row);
}

static void comparison_init(struct comparison *comparison, const struct profile *profile,
			    const struct diff_options *options)
{
	static const enum sort_key keys[] = { SORT_SYMBOL };
	const struct profile_event *event = &profile->events.items[0];
	const unsigned content = options->rows->children == CHOICE_YES && event->unit != UNIT_CALLS
					 ? ROWS_TOTALS
					 : ROWS_SELF;
	const bool relative = options->filter->relative;

	*comparison = (struct comparison){
		.event = event,
		.total = change_measure(event, &event->base->total, &event->total, relative),
	};
	rows_init(&comparison->rows, profile, options->rows, keys, ARRAY_COUNT(keys));
	rows_add_event(&comparison->rows, event, content);
	rows_add_event(&comparison->rows, event->base, content | ROWS_BASE);
	vector_for_each(row, &comparison->rows.all)
		vector_push(&comparison->differences,
			    (struct difference){ row, change_measure(event, &row->base.total,
								     &row->now.total, relative) });
	vector_sort_with(&comparison->differences, compare_differences, &comparison->rows);
}

static const char *verdict_of(const struct comparison *comparison, struct change change)
{
	const bool is_count = profile_traits(comparison->event)->is_exact;

	if (!change_exceeds_noise(change))
		return is_count ? "same" : "noise";
	if (change.now > change.base)
		return is_count ? "more" : "slower";
	return is_count ? "fewer" : "faster";
}

static bool is_within_limit(const struct comparison *comparison, const struct diff_options *options,
			    struct change change)
{
	return fabs(growth_of(comparison, change)) >= options->rows->percent_limit;
}

static struct number_text format_size(const struct comparison *comparison, double size)
{
	const uint64_t whole = size < (double)UINT64_MAX ? (uint64_t)round(size) : UINT64_MAX;
	struct number_text digits;

	if (change_is_time(comparison->event))
		return number_format_duration(whole);
	snprintf(digits.text, sizeof digits.text, "%" PRIu64, whole);
	return digits;
}

static void print_header(FILE *out, const struct comparison *comparison,
			 const struct profile *profile, const struct diff_options *options)
{
	const struct profile_event *event = comparison->event;
	const struct change total = comparison->total;

	header_print_recording(out, profile);
	header_print_event(out, profile, event, false);
	fprintf(out, "#\n# Base: %" PRIu64 " samples of event '%s'\n", event->base->total.samples,
		event->base->name);
	if (!facts_are_complete(&profile->base_facts))
		fputs("# The base lost samples, so it seems faster than it was\n", out);
	if (options->filter->relative)
		fputs("# The base is scaled to the new total, so only shares are compared\n", out);
	else
		fprintf(out, "# Total: %s before, %s now: %+.2f%%, %s\n",
			format_size(comparison, total.base).text,
			format_size(comparison, total.now).text, growth_of(comparison, total),
			verdict_of(comparison, total));
	fprintf(out,
		"# Delta is the change in %s, as a share of the base's total; Change is against "
		"the row's own base\n",
		options->rows->children == CHOICE_YES ? "a row with its callees"
						      : "a row's own weight");
}

static void put_difference(struct columns *columns, const struct comparison *comparison,
			   const struct difference *difference)
{
	const struct change change = difference->change;
	const char *direction = change.now > change.base ? ANSI_RED : ANSI_GREEN;
	const char *color = change_exceeds_noise(change) ? direction : ANSI_FAINT;

	columns_put(columns, NULL, "%.2f%%", percent_of_size(change.base, comparison->total.base));
	columns_put(columns, color, "%+.2f%%", growth_of(comparison, change));
	columns_put(columns, NULL, "%s", format_size(comparison, change.base).text);
	columns_put(columns, NULL, "%s", format_size(comparison, change.now).text);
	if (change.base > 0 && change.now > 0)
		columns_put(columns, color, "%+.1f%%",
			    percent_of_size(change.now - change.base, change.base));
	else
		columns_put(columns, color, "%s", change.now > 0 ? "new" : "gone");
	columns_put(columns, color, "%s", verdict_of(comparison, change));
	columns_put_keys(columns, &comparison->rows, difference->row);
}

static void write_text(FILE *out, const struct comparison *comparison,
		       const struct diff_options *options)
{
	static const char *const headings[] = { "Baseline", "Delta", "Before", "Now", "Change" };
	CLEANUP(columns_fini) struct columns columns = { options->output };
	size_t noise_count = 0;

	for (size_t i = 0; i < ARRAY_COUNT(headings); i++)
		columns_add_number(&columns, headings[i], strlen(headings[0]));
	columns_add_text(&columns, "Verdict");
	columns_add_keys(&columns, &comparison->rows);
	vector_for_each(difference, &comparison->differences) {
		noise_count +=
			!options->rows->limit_given && !change_exceeds_noise(difference->change);
		if (noise_count <= BRIEF_NOISE_ROWS &&
		    is_within_limit(comparison, options, difference->change))
			put_difference(&columns, comparison, difference);
	}
	columns_print(out, &columns);
	if (noise_count > BRIEF_NOISE_ROWS && !options->output->quiet)
		fprintf(out,
			"\n# Left out: %zu more rows with no real change; --percent-limit 0 shows "
			"them.\n",
			noise_count - BRIEF_NOISE_ROWS);
}

static void write_change(struct fields *fields, const struct comparison *comparison,
			 const struct weight *base, const struct weight *now, struct change change)
{
	fields_number(fields, "base_samples", base->samples);
	fields_number(fields, "samples", now->samples);
	fields_number(fields, "base_period", base->value);
	fields_number(fields, "period", now->value);
	fields_percent(fields, "base_percent",
		       percent_of_size(change.base, comparison->total.base));
	fields_percent(fields, "percent", percent_of_size(change.now, comparison->total.now));
	fields_percent(fields, "delta_percent", growth_of(comparison, change));
	fields_percent(fields, "noise_percent",
		       growth_of(comparison, (struct change){ .now = change.noise }));
	fields_text(fields, "verdict", verdict_of(comparison, change));
}

static void write_rows(struct fields *fields, const struct comparison *comparison,
		       const struct diff_options *options)
{
	const struct weight none = { 0 };

	if (fields_begin_headings(fields)) {
		fields_keys(fields, &comparison->rows, NULL);
		write_change(fields, comparison, &none, &none, comparison->total);
		fields_end(fields);
	}
	vector_for_each(difference, &comparison->differences) {
		const struct row *row = difference->row;

		if (!is_within_limit(comparison, options, difference->change))
			continue;
		fields_begin(fields);
		fields_keys(fields, &comparison->rows, row);
		write_change(fields, comparison, &row->base.total, &row->now.total,
			     difference->change);
		fields_end(fields);
	}
}

static void write_json(FILE *out, const struct comparison *comparison,
		       const struct diff_options *options)
{
	const struct profile_event *event = comparison->event;
	struct json json = { out, .line_depth = 2 };
	struct fields fields = { .json = &json };

	json_begin_object(&json, NULL);
	json_string(&json, "event", event->name);
	json_begin_object(&json, "total");
	write_change(&fields, comparison, &event->base->total, &event->total, comparison->total);
	json_end_object(&json);
	json_begin_array(&json, "rows");
	write_rows(&fields, comparison, options);
	json_end_array(&json);
	json_end_object(&json);
}

bool diff_write(FILE *out, const struct profile *profile, const struct diff_options *options,
		struct error *error)
{
	CLEANUP(comparison_fini) struct comparison comparison;

	(void)error;
	comparison_init(&comparison, profile, options);
	if (options->output->format == FORMAT_CSV) {
		write_rows(&(struct fields){ .csv = { out } }, &comparison, options);
	} else if (options->output->format == FORMAT_JSON) {
		write_json(out, &comparison, options);
	} else {
		if (!options->output->quiet)
			print_header(out, &comparison, profile, options);
		write_text(out, &comparison, options);
	}
	return true;
}

static bool check_growth(const struct comparison *comparison, const struct diff_options *options,
			 const char *what, struct change change, struct error *error)
{
	if (!change_exceeds_noise(change) || growth_of(comparison, change) <= options->fail_above)
		return true;
	return error_set(error,
			 "%s grew by %.2f%% of the base's total, and --fail-above allows %g%%",
			 what, growth_of(comparison, change), options->fail_above);
}

bool diff_passes_gate(const struct profile *profile, const struct diff_options *options,
		      struct error *error)
{
	CLEANUP(comparison_fini) struct comparison comparison;
	CLEANUP(buffer_fini) struct buffer name = { 0 };

	comparison_init(&comparison, profile, options);
	vector_for_each(difference, &comparison.differences) {
		buffer_clear(&name);
		for (size_t i = 0; i < comparison.rows.key_count; i++) {
			buffer_append_text(&name, i ? " " : "");
			rows_append_field(&name, &comparison.rows, difference->row,
					  comparison.rows.keys[i], false);
		}
		if (!check_growth(&comparison, options, buffer_text(&name), difference->change,
				  error))
			return false;
	}
	return check_growth(&comparison, options, "the total", comparison.total, error);
}
