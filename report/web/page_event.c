/* An event's weights for the page: by thread, node and slot of time. */
#include "base/map.h"
#include "report/load/not_sampled.h"
#include "report/profile/change.h"
#include "report/profile/header.h"
#include "report/profile/measure.h"
#include "report/profile/quality.h"
#include "report/web/page_data.h"

enum {
	LEAST_SLOTS = 20,
	MOST_SLOTS = 1200,
	SAMPLES_A_SLOT = 6,
	SCALE_DECIMALS = 12,
	CELL_BUDGET = 1000 * 1000, /* beyond this, time is told more coarsely */
};

struct cell {
	thread_id thread;
	uint32_t node;
	uint32_t slot;
	uint64_t weight;
};

typedef VECTOR(struct cell) cell_list;

struct slots {
	uint64_t start;
	uint64_t length;
	uint32_t count; /* 0 where the event has no times */
};

static bool is_of_event(const struct profile *profile, const struct moment *moment,
			const struct profile_event *event)
{
	return &profile->events.items[moment->event] == event;
}

static struct slots choose_slots(const struct profile *profile, const struct profile_event *event)
{
	uint64_t start = UINT64_MAX, end = 0, count = 0, value = 0, slots;

	vector_for_each(moment, &profile->moments) {
		if (!is_of_event(profile, moment, event))
			continue;
		start = MIN(start, measure_moment_start(event, moment));
		end = MAX(end, measure_moment_start(event, moment) +
				       measure_moment_length(event, moment));
		value += moment->value;
		count++;
	}
	if (event->base || end <= start || value != event->total.value || !profile->facts.last_time)
		return (struct slots){ 0 };
	slots = measure_is_stretch(event) ? MOST_SLOTS : count / SAMPLES_A_SLOT;
	if (count > CELL_BUDGET)
		slots = MIN(slots, CELL_BUDGET / event->entries.count);
	slots = MIN(MAX(slots, LEAST_SLOTS), MOST_SLOTS);
	return (struct slots){ start, (end - start) / slots + 1, (uint32_t)slots };
}

static void add_to_slot(struct map *weights, uint32_t entry, uint64_t slot, uint64_t weight)
{
	const uint64_t key = (uint64_t)entry << 32 | slot;

	map_add(weights, key, weight);
}

/* A stretch of time is spread over the slots that it covers. */
static void add_moment(struct map *weights, const struct profile_event *event,
		       const struct moment *moment, struct slots slots)
{
	uint64_t time = measure_moment_start(event, moment) - slots.start;
	const uint64_t end = time + measure_moment_length(event, moment);
	uint64_t left = measure_of(event, &(struct weight){ moment->samples, moment->value });

	while (time / slots.length < end / slots.length) {
		const uint64_t part = slots.length - time % slots.length;

		add_to_slot(weights, moment->entry, time / slots.length, part);
		time += part;
		left -= part;
	}
	add_to_slot(weights, moment->entry, time / slots.length, left);
}

static void spread_not_sampled(struct map *weights, const struct moment *moment, uint64_t start,
			       struct slots slots)
{
	const uint64_t last = (moment->time - slots.start) / slots.length;
	uint64_t left = moment->value;

	for (uint64_t slot = (start - slots.start) / slots.length; slot <= last; slot++) {
		const uint64_t part = left / (last + 1 - slot);

		add_to_slot(weights, moment->entry, slot, part);
		left -= part;
	}
}

static void write_cells(struct json *json, const char *key, const cell_list *cells)
{
	json_begin_object(json, key);
	page_write_column(json, "thread", cells, thread);
	page_write_column(json, "node", cells, node);
	page_write_column(json, "slot", cells, slot);
	page_write_column(json, "weight", cells, weight);
	json_end_object(json);
}

static void write_timed(struct json *json, const struct profile *profile,
			const struct profile_event *event, const uint32_t *nodes,
			struct slots slots)
{
	CLEANUP(map_fini) struct map weights = { 0 };
	CLEANUP(map_fini) struct map ends = { 0 };
	CLEANUP(vector_fini) cell_list cells = { 0 };
	const struct map_entry *found;

	vector_for_each(moment, &profile->moments) {
		if (!is_of_event(profile, moment, event))
			continue;
		if (event->entries.items[moment->entry].flags & ENTRY_NOT_SAMPLED)
			spread_not_sampled(
				&weights, moment,
				not_sampled_start(&ends, moment->entry, slots.start, moment->time),
				slots);
		else
			add_moment(&weights, event, moment, slots);
	}
	for (size_t position = 0; (found = map_next(&weights, &position));) {
		const uint32_t entry = (uint32_t)(found->key >> 32);

		vector_push(&cells, (struct cell){ event->entries.items[entry].thread, nodes[entry],
						   (uint32_t)found->key, found->value });
	}
	write_cells(json, "entries", &cells);
}

/* `side` is the event itself or its base. Writes its weights, or else its exact calls. */
static void write_untimed(struct json *json, const struct profile_event *event,
			  const struct profile_event *side, const uint32_t *nodes, bool calls)
{
	CLEANUP(vector_fini) cell_list cells = { 0 };

	vector_for_each(entry, &side->entries)
		vector_push(&cells, (struct cell){ entry->thread, *nodes++, 0,
						   calls ? entry->weight.calls
							 : measure_of(event, &entry->weight) });
	write_cells(json, calls ? "calls" : "entries", &cells);
}

static void write_quality(struct json *json, const struct profile *profile,
			  const struct profile_event *event)
{
	CLEANUP(header_fini) struct header header = { 0 };
	CLEANUP(quality_fini) struct quality quality = { 0 };

	quality_assess(&quality, profile, event);
	json_begin_object(json, "quality");
	json_unsigned(json, "whole", quality.stacks.whole.value);
	json_unsigned(json, "stitched", quality.stacks.stitched.value);
	json_unsigned(json, "cut", quality.stacks.cut.value);
	json_real(json, "notSampled",
		  profile_percent(event, profile_value_with(event, ENTRY_NOT_SAMPLED)) / 100,
		  SCALE_DECIMALS);
	json_end_object(json);

	header_add_event(&header, profile, event);
	json_begin_array(json, "header");
	vector_for_each(line, &header.lines)
		json_string(json, NULL, line->text);
	json_end_array(json);
}

static void write_sample_size(struct json *json, const struct profile_event *event,
			      const struct profile_event *side)
{
	json_real(json, "sampleSize",
		  measure_for(event) == MEASURE_SAMPLES ? 1 : change_sample_size(event, side), 0);
}

static void write_base(struct json *json, const struct profile_event *event, const uint32_t *nodes,
		       bool relative)
{
	const struct weight *total = &event->base->total;
	const struct change scaled = change_measure(event, total, &event->total, relative);
	const struct change plain = change_measure(event, total, &event->total, false);

	json_begin_object(json, "base");
	json_unsigned(json, "samples", total->samples);
	write_sample_size(json, event, event->base);
	json_real(json, "scale", plain.base > 0 ? scaled.base / plain.base : 1, SCALE_DECIMALS);
	json_bool(json, "exact", plain.noise == 0);
	write_untimed(json, event, event->base, nodes, false);
	json_end_object(json);
}

void page_write_event(struct json *json, const struct profile *profile,
		      const struct web_options *options, const struct profile_event *event,
		      const uint32_t *nodes)
{
	const struct slots slots = choose_slots(profile, event);

	json_string(json, "name", event->name);
	json_string(json, "unit", measure_names[measure_for(event)]);
	json_unsigned(json, "samples", event->total.samples);
	write_quality(json, profile, event);
	json_unsigned(json, "slots", slots.count);
	json_unsigned(json, "slotLength", slots.length);
	if (slots.count)
		write_timed(json, profile, event, nodes, slots);
	else
		write_untimed(json, event, event, nodes, false);
	if (profile_counts_calls(event))
		write_untimed(json, event, event, nodes, true);
	if (!event->base)
		return;
	write_sample_size(json, event, event);
	write_base(json, event, nodes + event->entries.count, options->filter->relative);
}
