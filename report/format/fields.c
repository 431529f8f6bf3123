#include "report/format/fields.h"

#include "report/profile/quality.h"

enum {
	PERCENT_DECIMALS = 4
};

bool fields_begin_headings(struct fields *fields)
{
	fields->in_headings = !fields->json && !fields->has_headings;
	fields->has_headings = true;
	return fields->in_headings;
}

void fields_begin(struct fields *fields)
{
	if (fields->json)
		json_begin_object(fields->json, NULL);
}

void fields_end(struct fields *fields)
{
	if (fields->json)
		json_end_object(fields->json);
	else
		csv_end_row(&fields->csv);
	fields->in_headings = false;
}

void fields_text(struct fields *fields, const char *name, const char *text)
{
	if (fields->json)
		json_string(fields->json, name, text);
	else
		csv_text(&fields->csv, fields->in_headings ? name : text);
}

void fields_number(struct fields *fields, const char *name, uint64_t number)
{
	if (fields->json)
		json_unsigned(fields->json, name, number);
	else if (fields->in_headings)
		csv_text(&fields->csv, name);
	else
		csv_unsigned(&fields->csv, number);
}

static void fields_signed(struct fields *fields, const char *name, int64_t number)
{
	if (fields->json)
		json_signed(fields->json, name, number);
	else if (fields->in_headings)
		csv_text(&fields->csv, name);
	else
		csv_signed(&fields->csv, number);
}

void fields_percent(struct fields *fields, const char *name, double percent)
{
	if (fields->json)
		json_real(fields->json, name, percent, PERCENT_DECIMALS);
	else if (fields->in_headings)
		csv_text(&fields->csv, name);
	else
		csv_real(&fields->csv, percent, PERCENT_DECIMALS);
}

void fields_bool(struct fields *fields, const char *name, bool value)
{
	if (fields->json)
		json_bool(fields->json, name, value);
	else
		fields_text(fields, name, value ? "true" : "false");
}

void fields_keys(struct fields *fields, const struct rows *rows, const struct row *row)
{
	CLEANUP(buffer_fini) struct buffer text = { 0 };
	const uint32_t flags =
		row ? profile_function(rows->profile, rows_function(rows, row))->flags : 0;

	for (size_t i = 0; i < rows->key_count; i++) {
		const enum sort_key key = rows->keys[i];

		buffer_clear(&text);
		if (row)
			rows_append_field(&text, rows, row, key, false);
		if (key == SORT_PID || key == SORT_TID || key == SORT_CPU)
			fields_signed(fields, sort_key_names[key],
				      strtoll(buffer_text(&text), NULL, 10));
		else
			fields_text(fields, sort_key_names[key], buffer_text(&text));
	}
	if (rows_use_key(rows, SORT_SYMBOL)) {
		fields_bool(fields, "kernel", flags & FUNCTION_IN_KERNEL);
		fields_bool(fields, "inlined", flags & FUNCTION_INLINED);
	}
}

static void write_whole_percent(struct json *json, const struct profile_event *event)
{
	struct stack_counts stacks = { 0 };

	vector_for_each(entry, &event->entries)
		stack_counts_add(&stacks, entry);
	if (stack_counts_judged(&stacks))
		json_real(json, "whole_percent", stack_counts_whole_percent(&stacks), 2);
	else
		json_string(json, "whole_percent", NULL);
}

void fields_write_events(struct json *json, const char *key, const struct profile *profile)
{
	json_begin_array(json, key);
	vector_for_each(event, &profile->events) {
		json_begin_object(json, NULL);
		json_string(json, "event", event->name);
		json_string(json, "unit", profile_unit_name(event));
		json_unsigned(json, "samples", event->total.samples);
		json_unsigned(json, "period", event->total.value);
		json_unsigned(json, "calls", event->total.calls);
		json_unsigned(json, "idle_samples", event->idle.samples);
		json_unsigned(json, "not_sampled_period",
			      profile_value_with(event, ENTRY_NOT_SAMPLED));
		write_whole_percent(json, event);
		json_end_object(json);
	}
	json_end_array(json);
}
