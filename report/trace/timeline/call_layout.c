/*
 * Places a thread's calls so that each is as wide as its duration and lies inside its caller.
 *
 * Timestamps alone cannot do that. A text rounds them to microseconds, and the kernel takes a
 * call's start before it stamps the entry, so an interrupt between the two is in the duration and
 * before the timestamp. A call is therefore moved as little as its neighbours allow.
 */
#include "report/trace/timeline/timeline.h"

/* The calls of one depth under one caller. */
struct level {
	uint64_t width; /* of those measured so far */
	uint64_t first; /* where the caller starts */
	uint64_t last;	/* where the previous call ends; while placing, where the next starts */
};

typedef VECTOR(struct level) level_list;

static uint64_t add_times(uint64_t a, uint64_t b)
{
	return MIN(MIN(a, TIME_LIMIT) + MIN(b, TIME_LIMIT), TIME_LIMIT);
}

static uint64_t subtract_times(uint64_t a, uint64_t b)
{
	return a - MIN(a, b);
}

/* Gives each call its width. One that overlaps the last by a rounding starts where that ends. */
static void measure(struct call_track *track, level_list *levels)
{
	vector_for_each(call, &track->calls) {
		vector_extend_to(levels, call->span.depth + 2u);

		struct level *level = &levels->items[call->span.depth], *callees = level + 1;
		const uint64_t start = MIN(call->span.start, TIME_LIMIT);
		const uint64_t width =
			MAX(MIN(call->span.end - call->span.start, TIME_LIMIT), callees->width);

		call->span.start = level->last - start < NS_PER_US ? level->last : start;
		call->span.end = level->last = call->span.start + width;
		call->width_before = level->width;
		level->width = add_times(level->width, width);
		callees->width = 0;
	}
}

/* In reverse, a caller comes before its callees, and a call before the one that it follows. */
static void place(struct call_track *track, level_list *levels)
{
	levels->items[0].last = UINT64_MAX;
	for (size_t i = track->calls.count; i--;) {
		struct placed_call *call = &track->calls.items[i];
		struct level *level = &levels->items[call->span.depth];
		const uint64_t width = call->span.end - call->span.start;
		const uint64_t earliest = add_times(level->first, call->width_before);
		const uint64_t latest = subtract_times(level->last, width);

		call->span.start = level->last = MAX(earliest, MIN(call->span.start, latest));
		call->span.end = call->span.start + width;
		level[1] = (struct level){ .first = call->span.start, .last = call->span.end };
	}
}

void call_track_lay_out(struct call_track *track)
{
	CLEANUP(vector_fini) level_list levels = { 0 };

	vector_extend_to(&levels, 1);
	measure(track, &levels);
	place(track, &levels);
}
