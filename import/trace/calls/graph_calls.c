#include "import/trace/calls/calls.h"

enum {
	/* How wide a call is drawn in a trace that has neither times nor durations. */
	UNTIMED_WIDTH = 1000
};

static bool is_graph_step(const struct trace_record *record)
{
	const uint8_t kind = record->event.kind;

	return !record->is_loss &&
	       (kind == TRACE_CALL || kind == TRACE_LEAF_CALL || kind == TRACE_RETURN);
}

/* Finds the exits of the calls at the depths from `outermost` to below `depth`, which name them. */
static void read_names_ahead(struct calls *calls, const struct call_thread *thread,
			     size_t outermost, size_t depth, string_id *names)
{
	const uint64_t key = trace_thread_key(thread->task.tid, thread->cpu);
	const struct trace_record *record;

	for (size_t i = 0; depth > outermost && (record = lookahead_peek(calls->lookahead, i));
	     i++) {
		if (record->is_loss && record->cpu == thread->cpu)
			return;
		if (!is_graph_step(record) ||
		    trace_thread_key(record->task.tid, record->cpu) != key ||
		    record->event.call.depth >= depth)
			continue;
		depth = record->event.call.depth;
		if (record->event.kind == TRACE_RETURN)
			names[depth] = record->event.call.function;
	}
}

static void open_unentered(struct calls *calls, struct call_thread *thread, string_id function)
{
	const struct open_call *caller = &vector_last(&thread->calls);
	const uint64_t cursor = caller->cursor;
	stack_id callers = caller->stack;

	if (!function && !callers && thread->is_fresh)
		callers = calls_push_mark(calls, 0, MARK_EARLIER);

	struct open_call *call = calls_open(calls, thread, function, callers);

	call->cursor = cursor;
	call->marks = TRACE_SPAN_OPEN_AT_START;
	calls->open_at_start += function || thread->is_fresh;
}

/*
 * Makes `depth` calls open. Some lack an entry at the start of a trace, after a loss, and when an
 * interrupt comes between the kernel's counting of a level and its writing of the entry.
 */
static void go_to_depth(struct calls *calls, struct call_thread *thread, size_t depth)
{
	calls_abandon(calls, thread, depth);
	if (calls_depth(thread) == depth)
		return;

	AUTO_FREE string_id *names = xcalloc(depth, sizeof *names);

	if (calls->lookahead)
		read_names_ahead(calls, thread, calls_depth(thread), depth, names);
	while (calls_depth(thread) < depth)
		open_unentered(calls, thread, names[calls_depth(thread)]);
}

static void note_switch(struct calls *calls, struct call_thread *thread, uint64_t since)
{
	struct open_call *call = &vector_last(&thread->calls);

	since = MAX(since, call->cursor);
	if (!calls_depth(thread) || !call->function)
		return;
	if (!calls->now) {
		call->away = UINT64_MAX;
		call->marks |= TRACE_SPAN_SWITCHED_OUT;
	} else if (calls->now > since) {
		call->away += calls->now - since;
		call->cursor = calls->now;
		calls_add_windowed(calls, &call->switched_out, since, calls->now);

		const struct trace_span span = {
			.start = since,
			.end = calls->now,
			.timestamp = since,
			.duration = calls->now - since,
			.function = catalog_intern_text(calls->catalog, MARK_SWITCHED_OUT),
			.marks = TRACE_SPAN_SWITCHED_OUT,
		};

		calls_add_span(calls, thread, span);
	}
}

static void enter(struct calls *calls, struct call_thread *thread, const struct trace_event *event)
{
	if (UNLIKELY(calls_depth(thread) != event->call.depth))
		go_to_depth(calls, thread, event->call.depth);

	const struct open_call *caller = &vector_last(&thread->calls);
	const bool interrupts = !caller->in_interrupt &&
				(event->context == TRACE_IN_IRQ ||
				 calls_function(calls, event->call.function)->starts_interrupt);
	const stack_id callers =
		interrupts ? calls_push_mark(calls, caller->stack, MARK_INTERRUPT) : caller->stack;
	struct open_call *call = calls_open(calls, thread, event->call.function, callers);

	call->calls = 1;
	call->in_interrupt |= interrupts;
	call->marks = interrupts ? TRACE_SPAN_INTERRUPT : 0;
}

static void finish(struct calls *calls, struct call_thread *thread, const struct trace_event *event)
{
	struct open_call *call = &vector_last(&thread->calls);
	const uint64_t elapsed = calls->now - MIN(calls->now, call->start);
	uint64_t duration = event->call.duration, total = duration;

	if (duration == DURATION_UNKNOWN) {
		total = calls->has_times ? elapsed : call->callees + UNTIMED_WIDTH;
		/* A leaf has one line, and so no second timestamp. */
		if (event->kind == TRACE_RETURN && call->calls && calls->now)
			duration = calls->now - MIN(calls->now, call->timestamp);
	} else if (!call->calls && calls->now) {
		const uint64_t earliest = MAX(calls_seen_since(calls, thread), call[-1].cursor);

		total = MIN(total, calls->now - MIN(calls->now, earliest));
		call->start = MIN(call->start, calls->now - total);
	}
	calls_close(calls, thread, total, duration);
}

static void leave(struct calls *calls, struct call_thread *thread, const struct trace_event *event)
{
	const size_t depth = event->call.depth;
	const string_id function = event->call.function;

	if (UNLIKELY(calls_depth(thread) > depth + 1))
		calls_abandon(calls, thread, depth + 1);

	const string_id open = vector_last(&thread->calls).function;

	if (calls_depth(thread) != depth + 1 || (function && function != open)) {
		go_to_depth(calls, thread, depth);
		open_unentered(calls, thread, function);
	}
	finish(calls, thread, event);
}

void graph_calls_add(struct calls *calls, struct call_thread *thread,
		     const struct trace_event *event)
{
	/* A trace of one process shows no other thread, but still shows the switch's own end. */
	if (event->kind != TRACE_RETURN && calls_function(calls, event->call.function)->ends_switch)
		note_switch(calls, thread, thread->time);
	else if (thread->is_away)
		note_switch(calls, thread, thread->away_since);
	if (event->kind == TRACE_RETURN) {
		leave(calls, thread, event);
		return;
	}
	enter(calls, thread, event);
	if (event->kind == TRACE_LEAF_CALL)
		finish(calls, thread, event);
}
