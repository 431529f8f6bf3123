/* The page's one time axis, which all events, tracks and tables share. */
#include "report/profile/heap.h"
#include "report/profile/heap_history.h"
#include "report/profile/measure.h"
#include "report/web/page_data.h"

enum {
	LEAST_SLOTS = 20,
	MOST_SLOTS = 1200,
	SAMPLES_A_SLOT = 6,
	CELL_BUDGET = 1000 * 1000, /* beyond this, time is told more coarsely */
};

struct extent {
	uint64_t start;
	uint64_t end;
};

struct event_survey {
	struct extent extent;
	uint64_t count;
	uint64_t value;
};

static const struct extent no_extent = { .start = UINT64_MAX };

static void extend(struct extent *extent, uint64_t start, uint64_t end)
{
	extent->start = MIN(extent->start, start);
	extent->end = MAX(extent->end, end);
}

static struct extent survey_tracks(const struct tracks *tracks)
{
	struct extent extent = no_extent;

	vector_for_each(track, &tracks->list) {
		vector_for_each(span, &(*track)->spans)
			extend(&extent, span->start, span->end);
		vector_for_each(point, &(*track)->points)
			extend(&extent, point->time, point->time);
	}
	return extent;
}

/* By event. The caller frees it. */
static struct event_survey *survey_events(const struct profile *profile)
{
	struct event_survey *surveys = xcalloc(profile->events.count, sizeof *surveys);

	for (size_t i = 0; i < profile->events.count; i++)
		surveys[i].extent = no_extent;
	vector_for_each(moment, &profile->moments) {
		const struct profile_event *event = &profile->events.items[moment->event];
		const uint64_t start = measure_moment_start(event, moment);
		struct event_survey *survey = &surveys[moment->event];

		extend(&survey->extent, start, start + measure_moment_length(event, moment));
		survey->value += moment->value;
		survey->count++;
	}
	return surveys;
}

static uint32_t bound_slots(uint64_t slots)
{
	return (uint32_t)MIN(MAX(slots, LEAST_SLOTS), MOST_SLOTS);
}

void page_clock_init(struct page_clock *clock, const struct profile *profile,
		     const struct tracks *tracks)
{
	AUTO_FREE struct event_survey *surveys = survey_events(profile);
	struct extent extent = survey_tracks(tracks);
	const bool has_tracks = extent.start <= extent.end;
	const struct heap_history *heap = profile->heap_history;
	uint32_t most = MOST_SLOTS;

	*clock = (struct page_clock){ .axis = tracks->axis,
				      .is_absolute = (timeline_has_events(profile->trace) ||
						      timeline_has_process_tree(profile->trace)) &&
						     tracks->axis == AXIS_TIME };
	vector_extend_to(&clock->event_bars, profile->events.count);
	for (size_t i = 0; i < profile->events.count; i++) {
		const struct profile_event *event = &profile->events.items[i];
		const struct event_survey *survey = &surveys[i];

		if (event->base || !survey->count || survey->value != event->total.value ||
		    !profile->facts.last_time || heap_is_held(event))
			continue;
		/* A traced call's moment may be its start or its end, but its span is exact. */
		if (!has_tracks || !profile_counts_calls(event))
			extend(&extent, survey->extent.start, survey->extent.end);
		clock->event_bars.items[i] = bound_slots(
			measure_is_stretch(event) ? MOST_SLOTS : survey->count / SAMPLES_A_SLOT);
		clock->slots = MAX(clock->slots, clock->event_bars.items[i]);
		if (survey->count > CELL_BUDGET)
			most = MIN(most, bound_slots(CELL_BUDGET / event->entries.count));
	}
	if (heap && heap->step) {
		extend(&extent, heap->start, heap->start + heap->highest.count * heap->step);
		clock->slots = MAX(clock->slots, bound_slots(heap->highest.count));
	}
	if (extent.start > extent.end)
		return;
	clock->origin = extent.start;
	clock->length = extent.end - extent.start;
	clock->slots = clock->length ? MIN(clock->slots, most) : 0;
	clock->slot_length = clock->slots ? clock->length / clock->slots + 1 : 0;
}

uint64_t page_clock_time(const struct page_clock *clock, uint64_t time)
{
	return MIN(time - MIN(time, clock->origin), clock->length);
}

void page_clock_fini(struct page_clock *clock)
{
	vector_fini(&clock->event_bars);
}

void page_write_clock(struct json *json, const struct page_clock *clock)
{
	json_begin_object(json, "clock");
	if (clock->is_absolute) {
		/* In two parts, since a JavaScript number holds only 104 days of nanoseconds. */
		json_begin_array(json, "origin");
		json_unsigned(json, NULL, clock->origin / NS_PER_SECOND);
		json_unsigned(json, NULL, clock->origin % NS_PER_SECOND);
		json_end_array(json);
	}
	json_bool(json, "onlyOrder", clock->axis == AXIS_ORDER);
	json_unsigned(json, "length", clock->length);
	json_unsigned(json, "slots", clock->slots);
	json_unsigned(json, "slotLength", clock->slot_length);
	json_end_object(json);
}
