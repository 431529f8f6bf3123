/* An event's weights for the page: by thread, node and slot of time. */
#include "base/map.h"
#include "base/number.h"
#include "report/profile/header.h"
#include "report/profile/measure.h"
#include "report/profile/not_sampled.h"
#include "report/profile/quality.h"
#include "report/web/page_data.h"

enum {
	SCALE_DECIMALS = 12,
};

/* With more stacks cut than this, the page is not marked as good. */
#define GOOD_CUT_PERCENT 1.0

struct cell {
	thread_id thread;
	uint32_t node;
	uint32_t slot;
	uint64_t weight;
};

typedef VECTOR(struct cell) cell_list;

static bool is_of_event(const struct profile *profile, const struct moment *moment,
			const struct profile_event *event)
{
	return &profile->events.items[moment->event] == event;
}

static void add_to_slot(struct map *weights, uint32_t entry, uint64_t slot, uint64_t weight)
{
	const uint64_t key = (uint64_t)entry << 32 | slot;

	map_add(weights, key, weight);
}

/* A stretch of time is spread over the slots that it covers. */
static void add_moment(struct map *weights, const struct profile_event *event,
		       const struct moment *moment, const struct page_clock *clock)
{
	uint64_t time = page_clock_time(clock, measure_moment_start(event, moment));
	const uint64_t end = MIN(time + measure_moment_length(event, moment), clock->length);
	uint64_t left = measure_of(event, &(struct weight){ moment->samples, moment->value });

	while (time / clock->slot_length < end / clock->slot_length) {
		const uint64_t part = clock->slot_length - time % clock->slot_length;

		add_to_slot(weights, moment->entry, time / clock->slot_length, part);
		time += part;
		left -= part;
	}
	add_to_slot(weights, moment->entry, time / clock->slot_length, left);
}

static void spread_not_sampled(struct map *weights, const struct moment *moment, uint64_t start,
			       const struct page_clock *clock)
{
	const uint64_t last = (moment->time - clock->origin) / clock->slot_length;
	uint64_t left = moment->value;

	for (uint64_t slot = (start - clock->origin) / clock->slot_length; slot <= last; slot++) {
		const uint64_t part = left / (last + 1 - slot);

		add_to_slot(weights, moment->entry, slot, part);
		left -= part;
	}
}

static void write_cells(struct json *json, const struct page *page, const char *key,
			const cell_list *cells, bool timed)
{
	json_begin_object(json, key);
	json_begin_array(json, "thread");
	vector_for_each(cell, cells)
		json_unsigned(json, NULL, profile_thread(page->profile, cell->thread)->first);
	json_end_array(json);
	page_write_column(json, "node", cells, node);
	if (timed)
		page_write_column(json, "slot", cells, slot);
	page_write_column(json, "weight", cells, weight);
	json_end_object(json);
}

static void write_timed(struct json *json, const struct page *page,
			const struct profile_event *event, const uint32_t *nodes)
{
	const struct profile *profile = page->profile;
	const struct page_clock *clock = &page->clock;
	CLEANUP(map_fini) struct map weights = { 0 };
	CLEANUP(map_fini) struct map ends = { 0 };
	CLEANUP(vector_fini) cell_list cells = { 0 };
	const struct map_entry *found;

	vector_for_each(moment, &profile->moments) {
		if (!is_of_event(profile, moment, event))
			continue;
		if (event->entries.items[moment->entry].flags & ENTRY_NOT_SAMPLED)
			spread_not_sampled(&weights, moment,
					   not_sampled_start(&ends, moment->entry, clock->origin,
							     moment->time),
					   clock);
		else
			add_moment(&weights, event, moment, clock);
	}
	for (size_t position = 0; (found = map_next(&weights, &position));) {
		const uint32_t entry = (uint32_t)(found->key >> 32);

		vector_push(&cells, (struct cell){ event->entries.items[entry].thread, nodes[entry],
						   (uint32_t)found->key, found->value });
	}
	write_cells(json, page, "entries", &cells, true);
}

/* `side` is the event itself or its base. Writes its weights, or else its exact calls. */
static void write_untimed(struct json *json, const struct page *page,
			  const struct profile_event *event, const struct profile_event *side,
			  const uint32_t *nodes, bool calls)
{
	CLEANUP(vector_fini) cell_list cells = { 0 };

	vector_for_each(entry, &side->entries)
		vector_push(&cells, (struct cell){ entry->thread, *nodes++, 0,
						   calls ? entry->weight.calls
							 : measure_of(event, &entry->weight) });
	write_cells(json, page, calls ? "calls" : "entries", &cells, false);
}

static void append_fact(struct buffer *line, double percent, const char *what)
{
	if (percent > 0)
		buffer_printf(line, " \u00b7 %.2f%% %s", percent, what);
}

static void write_quality(struct json *json, const struct profile *profile,
			  const struct profile_event *event)
{
	CLEANUP(header_fini) struct header header = { 0 };
	CLEANUP(quality_fini) struct quality quality = { 0 };
	CLEANUP(buffer_fini) struct buffer summary = { 0 };
	const struct stack_counts *stacks = &quality.stacks;
	const uint64_t samples = event->total.samples;
	const double not_sampled =
		profile_percent(event, profile_value_with(event, ENTRY_NOT_SAMPLED));

	quality_assess(&quality, profile, event);

	const uint64_t judged = stack_counts_judged(stacks);

	buffer_append_text(&summary, event->name);
	if (!profile_counts_calls(event))
		buffer_printf(&summary, " \u00b7 %s sample%s", number_format_count(samples).text,
			      samples == 1 ? "" : "s");
	if (stacks->whole.value < judged)
		buffer_printf(&summary, " \u00b7 %.2f%% of stacks whole",
			      stack_counts_whole_percent(stacks));
	else if (judged)
		buffer_append_text(&summary, " \u00b7 all stacks whole");
	append_fact(&summary, percent_of(stacks->stitched.value, judged), "stitched");
	append_fact(&summary, not_sampled, "not sampled");
	json_string(json, "quality", buffer_text(&summary));
	json_bool(json, "doubtful",
		  percent_of(stacks->cut.value, judged) > GOOD_CUT_PERCENT ||
			  not_sampled >= NOT_SAMPLED_NOTABLE_PERCENT);

	header_add_event(&header, profile, event);
	json_begin_array(json, "header");
	vector_for_each(line, &header.lines)
		json_string(json, NULL, line->text);
	json_end_array(json);
}

void page_write_event(struct json *json, const struct page *page, const struct profile_event *event,
		      const uint32_t *nodes)
{
	const struct profile *profile = page->profile;
	const uint32_t bars =
		MIN(page->clock.event_bars.items[event - profile->events.items], page->clock.slots);

	json_string(json, "name", event->name);
	json_string(json, "unit", measure_names[measure_for(event)]);
	json_real(json, "passed", profile_percent(event, event->total.value) / 100, SCALE_DECIMALS);
	write_quality(json, profile, event);
	json_unsigned(json, "bars", bars);
	if (bars)
		write_timed(json, page, event, nodes);
	else
		write_untimed(json, page, event, event, nodes, false);
	if (profile_counts_calls(event) && !event->base)
		write_untimed(json, page, event, event, nodes, true);
	if (!event->base)
		return;
	json_begin_object(json, "base");
	write_untimed(json, page, event, event->base, nodes + event->entries.count, false);
	page_write_comparison(json, page, event);
	json_end_object(json);
}
