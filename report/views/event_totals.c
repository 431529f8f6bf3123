#include "report/views/event_totals.h"

#include "report/profile/quality.h"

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

void event_totals_write(struct json *json, const char *key, const struct profile *profile)
{
	json_begin_array(json, key);
	vector_for_each(event, &profile->events) {
		json_begin_object(json, NULL);
		json_string(json, "event", event->name);
		json_string(json, "unit", profile_unit_name(event));
		json_unsigned(json, "samples", event->total.samples);
		json_unsigned(json, "period", event->total.value);
		json_unsigned(json, "calls", event->unit == UNIT_BLOCKS ? 0 : event->total.calls);
		json_unsigned(json, "idle_samples", event->idle.samples);
		json_unsigned(json, "not_sampled_period",
			      profile_value_with(event, ENTRY_NOT_SAMPLED));
		write_whole_percent(json, event);
		json_end_object(json);
	}
	json_end_array(json);
}
