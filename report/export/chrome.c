/* Chrome's Trace Event Format, which Perfetto and speedscope open. Its times are microseconds. */
#include "base/map.h"
#include "base/text.h"
#include "report/export/export.h"
#include "report/export/threads.h"
#include "report/format/json.h"
#include "report/profile/tracks.h"
#include "report/trace/trace.h"

#include <float.h>

enum {
	FIRST_TRACK_ID = 2 * FIRST_MADE_UP_ID,
	MICROSECOND_DECIMALS = 3,
};

struct row {
	uint32_t pid;
	uint32_t tid;
};

/* The caller ends the object. */
static void begin_event(struct json *json, const char *phase, const char *name, struct row row)
{
	json_begin_object(json, NULL);
	json_string(json, "ph", phase);
	json_string(json, "name", name);
	json_unsigned(json, "pid", row.pid);
	json_unsigned(json, "tid", row.tid);
}

static void write_time(struct json *json, const char *key, uint64_t time)
{
	json_real(json, key, (double)time / NS_PER_US, MICROSECOND_DECIMALS);
}

static void write_argument(struct json *json, const char *key, const char *text)
{
	json_begin_object(json, "args");
	json_string(json, key, text);
	json_end_object(json);
}

static void write_name(struct json *json, const char *kind, struct row row, const char *name)
{
	begin_event(json, "M", kind, row);
	write_argument(json, "name", name);
	json_end_object(json);
}

/* The calls that are open in one thread, outermost first. */
struct open_calls {
	struct json *json;
	const struct profile *profile;
	struct row row;
	VECTOR(function_id) functions;
};

static void write_call_edge(const struct open_calls *calls, const char *phase, uint64_t time)
{
	const struct function *function =
		profile_function(calls->profile, vector_last(&calls->functions));

	begin_event(calls->json, phase, function->name, calls->row);
	json_string(calls->json, "cat", function->library);
	write_time(calls->json, "ts", time);
	json_end_object(calls->json);
}

static void close_calls(struct open_calls *calls, size_t kept, uint64_t time)
{
	for (; calls->functions.count > kept; calls->functions.count--)
		write_call_edge(calls, "E", time);
}

/* Locations are innermost first. */
static function_id function_at(const struct open_calls *calls, const location_list *stack,
			       size_t depth)
{
	return profile_location(calls->profile, stack->items[stack->count - 1 - depth])->function;
}

/*
 * speedscope takes an end and a beginning with one name and one time for an empty call, and then
 * nests all that follows wrongly. So such a beginning waits for the least time that a double shows.
 */
static uint64_t begin_time(const struct open_calls *calls, size_t kept, function_id first,
			   const struct timed_sample *sample)
{
	const uint64_t delay = 1 + (sample->start >> (DBL_MANT_DIG - 2));
	const char *name = profile_function(calls->profile, first)->name;

	for (size_t depth = kept; depth < calls->functions.count; depth++)
		if (profile_function(calls->profile, calls->functions.items[depth])->name == name)
			return sample->start + MIN(delay, sample->length);
	return sample->start;
}

/* Makes the open calls those of a sample's stack. */
static void move_to_stack(struct open_calls *calls, const location_list *stack,
			  const struct timed_sample *sample)
{
	uint64_t begin = sample->start;
	size_t depth = 0;

	while (depth < MIN(stack->count, calls->functions.count) &&
	       calls->functions.items[depth] == function_at(calls, stack, depth))
		depth++;
	if (depth < stack->count)
		begin = begin_time(calls, depth, function_at(calls, stack, depth), sample);
	close_calls(calls, depth, sample->start);
	for (; depth < stack->count; depth++) {
		vector_push(&calls->functions, function_at(calls, stack, depth));
		write_call_edge(calls, "B", begin);
	}
}

/* A function's call lasts for as long as the samples in a row have it. */
static void write_thread(struct json *json, const struct profile *profile,
			 const struct timed_thread *thread)
{
	struct open_calls calls = { json, profile, { thread->pid, thread->tid } };
	CLEANUP(vector_fini) location_list stack = { 0 };
	uint64_t end = 0;

	write_name(json, "process_name", calls.row, thread->process);
	write_name(json, "thread_name", calls.row, thread->thread->comm);
	vector_for_each(sample, &thread->samples) {
		if (sample->start != end)
			close_calls(&calls, 0, end);
		profile_unpack_path(profile, sample->path, &stack);
		move_to_stack(&calls, &stack, sample);
		end = sample->start + sample->length;
	}
	close_calls(&calls, 0, end);
	vector_fini(&calls.functions);
}

static void write_time_or_null(struct json *json, const char *key, uint64_t time)
{
	if (time == SPAN_TIME_UNKNOWN)
		json_string(json, key, NULL);
	else
		write_time(json, key, time);
}

/* Viewers need spans to nest, so the trace's own figures are added where they differ from that. */
static void write_span_arguments(struct json *json, const struct tracks *tracks,
				 const struct track_span *span)
{
	const bool is_moved = span->timestamp != span->start;
	const bool is_resized = span->duration != span->end - span->start;

	if (!span->detail && !is_moved && !is_resized)
		return;
	json_begin_object(json, "args");
	if (span->detail)
		json_string(json, "detail", tracks_text(tracks, span->detail));
	if (is_moved)
		write_time_or_null(json, "timestamp_us", span->timestamp);
	if (is_resized)
		write_time_or_null(json, "duration_us", span->duration);
	json_end_object(json);
}

static void write_track(struct json *json, const struct tracks *tracks, const struct track *track,
			struct row row)
{
	const char *name = tracks_text(tracks, track->name);

	if (track->spans.count)
		write_name(json, "thread_name", row, name);
	vector_for_each(span, &track->spans) {
		begin_event(json, "X", tracks_text(tracks, span->name), row);
		write_time(json, "ts", span->start);
		write_time(json, "dur", span->end - span->start);
		write_span_arguments(json, tracks, span);
		json_end_object(json);
	}
	vector_for_each(point, &track->points) {
		begin_event(json, "C", name, row);
		write_time(json, "ts", point->time);
		json_begin_object(json, "args");
		json_real(json, track->unit ? tracks_text(tracks, track->unit) : "value",
			  point->value, TRACK_VALUE_DECIMALS);
		json_end_object(json);
		json_end_object(json);
	}
}

/* The format has only processes and threads, so a group poses as one and a track as the other. */
static void write_tracks(struct json *json, struct tracks *tracks)
{
	CLEANUP(map_fini) struct map pids = { 0 };
	uint32_t spare = FIRST_TRACK_ID;

	tracks_sort(tracks);
	vector_for_each(track, &tracks->list) {
		const string_id group = (*track)->group;

		if (!map_get(&pids, group)) {
			AUTO_FREE char *name = xasprintf(
				"%s%s", tracks_text(tracks, group),
				tracks->axis == AXIS_ORDER ? " (order only: widths are no times)"
							   : "");

			write_name(json, "process_name", (struct row){ spare, spare }, name);
			map_set(&pids, group, spare++);
		}
		write_track(json, tracks, *track,
			    (struct row){ (uint32_t)map_get(&pids, group), spare++ });
	}
}

bool chrome_write(FILE *out, const struct profile *profile, struct error *error)
{
	CLEANUP(tracks_fini) struct tracks tracks = { 0 };
	CLEANUP(timed_threads_fini) struct timed_threads threads = { 0 };
	const struct event_traits *traits = profile_traits(profile->events.items);
	struct json json = { out, .line_depth = 2 };

	(void)error;
	trace_draw(profile->trace, &tracks);
	/* Tracks already hold the calls and trace events that they were made of. */
	if (!tracks.list.count || traits->is_periodic || traits->is_waiting)
		timed_threads_init(&threads, profile);
	json_begin_object(&json, NULL);
	json_begin_array(&json, "traceEvents");
	vector_for_each(thread, &threads.list)
		write_thread(&json, profile, thread);
	write_tracks(&json, &tracks);
	json_end_array(&json);
	json_string(&json, "displayTimeUnit", "ns");
	json_end_object(&json);
	return true;
}
