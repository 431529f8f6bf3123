/* The timeline as tracks, for the web page and the Chrome export. */
#include "report/trace/analyses/path.h"
#include "report/trace/timeline/syscall_names.h"

enum {
	/* Only so many threads, those that allocated most, get a track of their pages. */
	PAGE_TRACK_LIMIT = 16,
	PROCESS_INDENT_LIMIT = 8,
};

struct painter {
	const struct timeline *timeline;
	struct tracks *tracks;
	struct number_range extent;
	struct syscall_names names;
};

PRINTF_LIKE(3, 4)
static struct track *add_track(struct painter *painter, const char *group, const char *format, ...)
{
	CLEANUP(buffer_fini) struct buffer name = { 0 };
	va_list arguments;

	va_start(arguments, format);
	buffer_vprintf(&name, format, arguments);
	va_end(arguments);
	return tracks_add(painter->tracks, group, buffer_text(&name));
}

static char *describe_thread(const struct painter *painter, const struct trace_thread *thread)
{
	const char *name = timeline_thread_name(painter->timeline, thread);

	return thread_is_real(thread) ? xasprintf("%s (%u)", name, thread->tid) : xstrdup(name);
}

static struct track *add_thread_track(struct painter *painter, const char *group,
				      const struct trace_thread *thread)
{
	AUTO_FREE char *name = describe_thread(painter, thread);

	return tracks_add(painter->tracks, group, name);
}

/* Cuts the span to --time. False if nothing is left. */
static bool cut_to_window(const range_list *window, struct track_span *span)
{
	if (!window->count)
		return true;

	const uint64_t first = window->items[0].first, last = vector_last(window).last;

	if ((span->start < first && span->end <= first) || span->start > last ||
	    (span->start == last && span->end > last))
		return false;
	span->cut = (span->start < first ? SPAN_CUT_AT_START : 0) |
		    (span->end > last ? SPAN_CUT_AT_END : 0);
	span->start = MAX(span->start, first);
	span->end = MIN(span->end, last);
	return true;
}

/* `detail` may be NULL. */
static void add_span(struct painter *painter, struct track *track, struct track_span span,
		     const char *name, const char *detail)
{
	static const char *const cuts[] = {
		[SPAN_CUT_AT_START] = "--time cuts off its start",
		[SPAN_CUT_AT_END] = "--time cuts off its end",
		[SPAN_CUT_AT_START | SPAN_CUT_AT_END] = "--time cuts off its start and its end",
	};

	if (!cut_to_window(&painter->timeline->window, &span))
		return;

	AUTO_FREE char *both =
		span.cut && detail ? xasprintf("%s; %s", detail, cuts[span.cut]) : NULL;

	span.name = tracks_intern(painter->tracks, name);
	span.detail = tracks_intern(painter->tracks, both     ? both
						     : detail ? detail
							      : cuts[span.cut]);
	vector_push(&track->spans, span);
}

/* A span that is drawn just where the trace has it. */
static struct track_span span_between(uint64_t start, uint64_t end, enum span_tone tone)
{
	return (struct track_span){ .start = start,
				    .end = end,
				    .timestamp = start,
				    .duration = end - start,
				    .tone = (uint16_t)tone };
}

static void add_counter(struct painter *painter, struct track *track, const struct series *series,
			const char *unit)
{
	track->unit = tracks_intern(painter->tracks, unit);
	vector_for_each(point, &series->points)
		if (point->time >= painter->extent.first && point->time <= painter->extent.last)
			vector_push(&track->points,
				    (struct track_point){ point->time,
							  (double)(int64_t)(point->values[0] -
									    point->values[1]) });
}

static const char *describe_call(const struct painter *painter, const struct trace_span *call)
{
	const unsigned marks = call->marks;

	if (marks & TRACE_SPAN_OPEN_AT_START)
		return marks & TRACE_SPAN_OPEN_AT_END
			       ? "neither its entry nor its exit is in the trace"
			       : "its entry is not in the trace";
	if (marks & TRACE_SPAN_OPEN_AT_END)
		return "its exit is not in the trace";
	if (marks & TRACE_SPAN_INTERRUPT)
		return "an interrupt";
	if (marks & TRACE_SPAN_SWITCHED_OUT)
		return "other threads had the CPU";
	if (painter->tracks->axis == AXIS_ORDER)
		return "the trace has no times, only the order of calls";
	if (painter->tracks->axis == AXIS_DURATIONS)
		return "the trace has no timestamps, so calls lie end to end";
	return call->duration == DURATION_UNKNOWN ? "the trace does not give its duration" : NULL;
}

static struct track *add_call_track(struct painter *painter, const struct call_track *calls)
{
	static const char group[] = "Function calls";

	if (thread_is_real(calls->thread) || calls->cpu == CPU_UNKNOWN)
		return add_thread_track(painter, group, calls->thread);
	return add_track(painter, group, "%s on CPU %u",
			 timeline_thread_name(painter->timeline, calls->thread), calls->cpu);
}

static void draw_calls(struct painter *painter, const struct call_track *calls)
{
	_Static_assert(TIMESTAMP_UNKNOWN == SPAN_TIME_UNKNOWN &&
			       DURATION_UNKNOWN == SPAN_TIME_UNKNOWN,
		       "an unknown time stays unknown");
	const bool has_timestamps = painter->tracks->axis == AXIS_TIME;
	struct track *track = NULL;

	vector_for_each(placed, &calls->calls) {
		const struct trace_span *call = &placed->span;
		const struct track_span span = {
			.start = call->start,
			.end = call->end,
			.timestamp = has_timestamps ? call->timestamp : SPAN_TIME_UNKNOWN,
			.duration = call->duration,
			.depth = call->depth,
			.tone = call->marks & TRACE_SPAN_INTERRUPT	? TONE_INTERRUPT
				: call->marks & TRACE_SPAN_SWITCHED_OUT ? TONE_BLOCKED
									: TONE_BY_NAME,
		};

		if (!timeline_selects_cpu(painter->timeline, placed->cpu))
			continue;
		if (!track)
			track = add_call_track(painter, calls);
		add_span(painter, track, span,
			 catalog_text(painter->timeline->catalog, call->function),
			 describe_call(painter, call));
	}
}

static void draw_cpu(struct painter *painter, const struct trace_cpu *cpu)
{
	const struct timeline *timeline = painter->timeline;
	struct track *track;

	if (timeline->kind_counts[TRACE_SWITCH] && cpu->slices.count) {
		track = add_track(painter, "CPUs", "CPU %u", cpu->number);
		vector_for_each(slice, &cpu->slices) {
			const struct trace_thread *thread = timeline->threads.items[slice->index];
			AUTO_FREE char *name = describe_thread(painter, thread);

			if (!thread->tid || timeline_selects_thread(timeline, thread))
				add_span(painter, track,
					 span_between(slice->start, slice->end,
						      thread->tid ? TONE_BY_NAME : TONE_IDLE),
					 name, NULL);
		}
	}
	if (cpu->interrupt_slices.count) {
		track = add_track(painter, "CPUs", "CPU %u interrupts", cpu->number);
		vector_for_each(slice, &cpu->interrupt_slices) {
			AUTO_FREE char *name = interrupt_describe(
				timeline, &timeline->interrupts.items[slice->index]);
			struct track_span span =
				span_between(slice->start, slice->end, TONE_INTERRUPT);

			span.depth = slice->depth;
			add_span(painter, track, span, name, NULL);
		}
	}
	if (cpu->frequency.points.count)
		add_counter(painter, add_track(painter, "CPUs", "CPU %u frequency", cpu->number),
			    &cpu->frequency, "kHz");
}

static char *describe_stretch(const struct painter *painter, const struct stretch *stretch)
{
	const struct wake wake = stretch->wake;

	if (stretch->state == THREAD_RUNNING)
		return xasprintf("on CPU %u", stretch->cpu);
	if (!wake.cause ||
	    (stretch->state != THREAD_SLEEPING && stretch->state != THREAD_UNINTERRUPTIBLE))
		return NULL;

	AUTO_FREE char *waker =
		wake.cause == WAKE_THREAD
			? describe_thread(painter, painter->timeline->threads.items[wake.source])
			: NULL;

	return xasprintf("woken by %s", waker ? waker : wake_cause_names[wake.cause]);
}

static void draw_states(struct painter *painter, const struct trace_thread *thread)
{
	static const struct {
		const char *name;
		enum span_tone tone;
	} looks[THREAD_STATE_COUNT] = {
		[THREAD_RUNNING] = { "running", TONE_RUNNING },
		[THREAD_WOKEN] = { "runnable", TONE_RUNNABLE },
		[THREAD_PREEMPTED] = { "preempted", TONE_RUNNABLE },
		[THREAD_SLEEPING] = { "blocked", TONE_BLOCKED },
		[THREAD_UNINTERRUPTIBLE] = { "uninterruptible", TONE_IO },
		[THREAD_UNKNOWN] = { "unknown", TONE_UNKNOWN },
	};
	struct track *track = add_thread_track(painter, "Threads", thread);

	vector_for_each(stretch, &thread->stretches) {
		AUTO_FREE char *detail = describe_stretch(painter, stretch);

		if (stretch->state != THREAD_ABSENT &&
		    timeline_selects_cpu(painter->timeline, stretch->cpu))
			add_span(painter, track,
				 span_between(stretch->start, stretch->end,
					      looks[stretch->state].tone),
				 looks[stretch->state].name, detail);
	}
}

static void draw_thread(struct painter *painter, const struct trace_thread *thread)
{
	if (thread->stretches.count && painter->timeline->kind_counts[TRACE_SWITCH])
		draw_states(painter, thread);
	if (!thread->syscall_spans.count)
		return;

	AUTO_FREE char *name = describe_thread(painter, thread);
	struct track *track = add_track(painter, "Threads", "%s system calls", name);

	vector_for_each(call, &thread->syscall_spans) {
		struct track_span span = span_between(call->start, call->end, TONE_KERNEL);

		if (!call->has_exit)
			span.duration = SPAN_TIME_UNKNOWN;
		if (syscall_names_cover(&painter->names, call->key))
			add_span(painter, track, span,
				 syscall_names_find(&painter->names, call->key),
				 call->has_exit ? NULL : "its exit is not in the trace");
	}
}

/* What a step waited in or for; or NULL. */
static char *describe_step(struct painter *painter, const struct path_step *step)
{
	CLEANUP(vector_fini) cpu_holder_list holders = { 0 };

	if (step->activity != PATH_RUNNABLE)
		return step->syscall ? xstrdup(syscall_names_find(&painter->names, step->syscall))
				     : NULL;
	critical_path_find_holders(painter->timeline, step, &holders);
	if (!holders.count || !holders.items[0].thread)
		return NULL;

	AUTO_FREE char *name = describe_thread(painter, holders.items[0].thread);

	return xasprintf("CPU %u was held %sby %s", step->cpu, holders.count > 1 ? "longest " : "",
			 name);
}

static void draw_path(struct painter *painter)
{
	static const enum span_tone tones[PATH_ACTIVITY_COUNT] = {
		TONE_RUNNING, TONE_RUNNABLE,  TONE_BLOCKED, TONE_IO,
		TONE_IO,      TONE_INTERRUPT, TONE_BLOCKED, TONE_UNKNOWN,
	};
	const struct timeline *timeline = painter->timeline;
	CLEANUP(critical_path_fini) struct critical_path path = { 0 };
	CLEANUP(map_fini) struct map tracks = { 0 };
	struct error ignored;

	if (!timeline->filters_threads || !timeline->kind_counts[TRACE_SWITCH] ||
	    !critical_path_find(&path, timeline, &ignored))
		return;
	vector_for_each(step, &path.steps) {
		const uint32_t index = critical_path_link(&path, step->link).thread;
		AUTO_FREE char *detail = describe_step(painter, step);

		if (!map_get(&tracks, index))
			map_set_pointer(&tracks, index,
					add_thread_track(painter, "Critical path",
							 timeline->threads.items[index]));
		add_span(painter, map_get_pointer(&tracks, index),
			 span_between(step->start, step->end, tones[step->activity]),
			 path_activity_names[step->activity], detail);
	}
}

static void draw_disk(struct painter *painter, const struct disk *disk)
{
	static const char *const directions[] = { "read", "written" };
	const struct number_text name = disk_name(disk);

	add_counter(painter, add_track(painter, "Disks", "%s in flight", name.text), &disk->depths,
		    "requests");
	for (size_t i = 0; i < ARRAY_COUNT(directions); i++) {
		struct track *track =
			add_track(painter, "Disks", "%s %s", name.text, directions[i]);

		track->unit = tracks_intern(painter->tracks, "bytes");
		vector_for_each(point, &disk->bytes.points)
			vector_push(&track->points,
				    (struct track_point){ point->time, (double)point->values[i] });
	}
}

static int compare_allocations(const void *left, const void *right)
{
	const struct trace_thread *const *a = left, *const *b = right;

	return COMPARE(series_last(&(*b)->pages).values[PAGES_ALLOCATED],
		       series_last(&(*a)->pages).values[PAGES_ALLOCATED]);
}

static void draw_pages(struct painter *painter)
{
	CLEANUP(vector_fini) VECTOR(const struct trace_thread *) threads = { 0 };

	vector_for_each(thread, &painter->timeline->threads)
		if ((*thread)->pages.points.count &&
		    timeline_selects_thread(painter->timeline, *thread))
			vector_push(&threads, *thread);
	vector_sort(&threads, compare_allocations);
	for (size_t i = 0; i < MIN(threads.count, PAGE_TRACK_LIMIT); i++)
		add_counter(painter, add_thread_track(painter, "Memory", threads.items[i]),
			    &threads.items[i]->pages, "pages");
}

static void draw_gaps(struct painter *painter)
{
	const struct timeline *timeline = painter->timeline;
	struct track *track = tracks_add(painter->tracks, "Trace", "Lost events");

	vector_for_each(gap, &timeline->gaps)
		add_span(painter, track,
			 span_between(MAX(gap->first, timeline->first),
				      MIN(gap->last, timeline->now), TONE_UNKNOWN),
			 "gap", NULL);
}

/* A track each, in the order of the tree. */
static void draw_processes(struct painter *painter)
{
	const struct timeline *timeline = painter->timeline;

	vector_for_each(index, &timeline->lives.order) {
		const struct life *life = &timeline->lives.all.items[*index];

		if (!lives_select(timeline, life))
			continue;

		struct track_span span = span_between(
			life->start, life->end, life->has_children ? TONE_BLOCKED : TONE_RUNNING);
		AUTO_FREE char *command = lives_describe(timeline, life);
		AUTO_FREE char *detail =
			xasprintf("%s of CPU time", number_format_duration(life->cpu).text);

		if (life->how_started <= LIFE_FOUND)
			span.timestamp = span.duration = SPAN_TIME_UNKNOWN;
		if (life->how_ended == LIFE_GOES_ON || life->how_ended == LIFE_GONE)
			span.duration = SPAN_TIME_UNKNOWN;
		add_span(painter,
			 add_track(painter, "Processes", "%*s%s (%u)",
				   2 * (int)MIN(life->depth, PROCESS_INDENT_LIMIT), "",
				   catalog_text(timeline->catalog, life->name), life->pid),
			 span, command, timeline->lives.has_running ? detail : NULL);
	}
}

static enum track_axis choose_axis(const struct timeline *timeline)
{
	if (timeline->now)
		return AXIS_TIME;
	vector_for_each(track, &timeline->call_tracks)
		vector_for_each(call, &track->calls)
			if (call->span.duration != DURATION_UNKNOWN)
				return AXIS_DURATIONS;
	return AXIS_ORDER;
}

void trace_draw(const struct timeline *timeline, struct tracks *tracks)
{
	if (timeline_has_process_tree(timeline))
		draw_processes(&(struct painter){ .timeline = timeline, .tracks = tracks });
	if (!timeline_has_events(timeline))
		return;

	struct painter painter = { timeline, tracks, timeline_selected_extent(timeline) };

	tracks->axis = choose_axis(timeline);
	syscall_names_init(&painter.names, timeline);
	if (timeline->gaps.count && timeline->now)
		draw_gaps(&painter);
	draw_path(&painter);
	vector_for_each(calls, &timeline->call_tracks)
		if (timeline_selects_thread(timeline, calls->thread))
			draw_calls(&painter, calls);
	vector_for_each(cpu, &timeline->cpus)
		if (*cpu && (*cpu)->is_selected)
			draw_cpu(&painter, *cpu);
	vector_for_each(disk, &timeline->disks)
		draw_disk(&painter, disk);
	draw_pages(&painter);
	vector_for_each(thread, &timeline->threads)
		if (thread_is_real(*thread) && timeline_selects_thread(timeline, *thread))
			draw_thread(&painter, *thread);
	syscall_names_fini(&painter.names);
}
