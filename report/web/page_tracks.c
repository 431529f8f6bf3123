/* Tracks for the page. A trace too large for a browser loses detail, shortest spans first. */
#include "base/number.h"
#include "report/web/page_data.h"

enum {
	ITEM_BUDGET = 600 * 1000, /* spans and points */
	FINEST_GRAIN_SHIFT = 24,  /* the first grain to try, as a power of two of the whole time */
	GRAIN_STEP = 4,
};

typedef VECTOR(struct track_span) span_list;
typedef VECTOR(struct track_point) point_list;

struct thinning {
	struct tracks *tracks;
	uint64_t origin;
	uint64_t length;
	uint64_t grain; /* what is shorter than this may be merged */
	span_list spans;
	point_list points;
};

static void thinning_fini(struct thinning *thinning)
{
	vector_fini(&thinning->spans);
	vector_fini(&thinning->points);
}

static int compare_by_lane(const void *left, const void *right)
{
	const struct track_span *a = left, *b = right;

	if (a->depth != b->depth)
		return COMPARE(a->depth, b->depth);
	return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->end, b->end);
}

/* Returns how many spans and points the tracks have. */
static size_t sort_lanes(struct tracks *tracks)
{
	size_t count = 0;

	vector_for_each(track, &tracks->list) {
		vector_sort(&(*track)->spans, compare_by_lane);
		count += (*track)->spans.count + (*track)->points.count;
	}
	return count;
}

/* Spans that together fit in a grain become one, which looks like the longest of them. */
static void thin_spans(struct thinning *thinning, const struct track *track, bool label)
{
	const struct track_span *spans = track->spans.items;

	thinning->spans.count = 0;
	for (size_t first = 0, end; first < track->spans.count; first = end) {
		struct track_span merged = spans[first];

		for (end = first + 1;
		     end < track->spans.count && spans[end].depth == merged.depth &&
		     spans[end].end - spans[first].start < thinning->grain;
		     end++)
			if (spans[end].end - spans[end].start > merged.end - merged.start)
				merged = spans[end];
		if (label && end - first > 1) {
			AUTO_FREE char *detail = xasprintf("the longest of %s spans shown as one",
							   number_format_count(end - first).text);

			merged.detail = tracks_intern(thinning->tracks, detail);
		}
		merged.start = spans[first].start;
		merged.end = spans[end - 1].end;
		vector_push(&thinning->spans, merged);
	}
}

/* Of the points within a grain, the highest and the last are kept. */
static void thin_points(struct thinning *thinning, const struct track *track)
{
	const struct track_point *points = track->points.items;

	thinning->points.count = 0;
	for (size_t first = 0, end; first < track->points.count; first = end) {
		size_t highest = first;

		for (end = first + 1; end < track->points.count &&
				      points[end].time - points[first].time < thinning->grain;
		     end++)
			if (points[end].value > points[highest].value)
				highest = end;
		vector_push(&thinning->points, points[highest]);
		if (highest != end - 1)
			vector_push(&thinning->points, points[end - 1]);
	}
}

static void choose_grain(struct thinning *thinning, size_t count)
{
	while (count > ITEM_BUDGET && thinning->grain < thinning->length / GRAIN_STEP) {
		thinning->grain = thinning->grain ? thinning->grain * GRAIN_STEP
						  : (thinning->length >> FINEST_GRAIN_SHIFT) + 1;
		count = 0;
		vector_for_each(track, &thinning->tracks->list) {
			thin_spans(thinning, *track, false);
			thin_points(thinning, *track);
			count += thinning->spans.count + thinning->points.count;
		}
	}
}

/* A figure is nearly always what is drawn, so the page gets the difference. */
static void write_excess(struct json *json, uint64_t figure, uint64_t drawn)
{
	if (figure == SPAN_TIME_UNKNOWN)
		json_string(json, NULL, NULL);
	else
		json_signed(json, NULL, (int64_t)(figure - drawn));
}

static void write_lane(struct json *json, const span_list *lane, uint64_t origin)
{
	json_begin_object(json, NULL);
	json_begin_array(json, "start");
	vector_for_each(span, lane)
		json_unsigned(json, NULL, span->start - origin);
	json_end_array(json);
	json_begin_array(json, "length");
	vector_for_each(span, lane)
		json_unsigned(json, NULL, span->end - span->start);
	json_end_array(json);
	json_begin_array(json, "timestampExcess");
	vector_for_each(span, lane)
		write_excess(json, span->timestamp, span->start);
	json_end_array(json);
	json_begin_array(json, "durationExcess");
	vector_for_each(span, lane)
		write_excess(json, span->duration, span->end - span->start);
	json_end_array(json);
	page_write_column(json, "name", lane, name);
	page_write_column(json, "detail", lane, detail);
	page_write_column(json, "tone", lane, tone);
	page_write_column(json, "cut", lane, cut);
	json_end_object(json);
}

static void write_lanes(struct json *json, const span_list *spans, uint64_t origin)
{
	json_begin_array(json, "lanes");
	for (size_t first = 0; first < spans->count;) {
		span_list lane = { .items = &spans->items[first] };

		for (; first < spans->count && spans->items[first].depth == lane.items->depth;
		     first++)
			lane.count++;
		write_lane(json, &lane, origin);
	}
	json_end_array(json);
}

static void write_track(struct json *json, struct thinning *thinning, const struct track *track)
{
	thin_spans(thinning, track, true);
	thin_points(thinning, track);
	json_begin_object(json, NULL);
	json_unsigned(json, "group", track->group);
	json_unsigned(json, "name", track->name);
	json_unsigned(json, "unit", track->unit);
	write_lanes(json, &thinning->spans, thinning->origin);
	json_begin_object(json, "points");
	json_begin_array(json, "time");
	vector_for_each(point, &thinning->points)
		json_unsigned(json, NULL, point->time - thinning->origin);
	json_end_array(json);
	json_begin_array(json, "value");
	vector_for_each(point, &thinning->points)
		json_real(json, NULL, point->value, TRACK_VALUE_DECIMALS);
	json_end_array(json);
	json_end_object(json);
	json_end_object(json);
}

void page_write_tracks(struct json *json, const struct page_clock *clock, struct tracks *tracks)
{
	CLEANUP(thinning_fini)
	struct thinning thinning = { .tracks = tracks,
				     .origin = clock->origin,
				     .length = clock->length };
	const size_t count = sort_lanes(tracks);

	if (!count)
		return;
	choose_grain(&thinning, count);
	json_begin_object(json, "tracks");
	json_begin_array(json, "list");
	vector_for_each(track, &tracks->list)
		write_track(json, &thinning, *track);
	json_end_array(json);
	json_begin_array(json, "strings");
	for (string_id id = 0; id < string_set_count(&tracks->strings); id++)
		json_printable(json, NULL, tracks_text(tracks, id));
	json_end_array(json);
	json_end_object(json);
}
