/*
 * The function tracer gives each entry with its direct caller. A call has ended once one of its
 * callers calls again, so stacks can be rebuilt, and every edge is exact. The time up to the next
 * entry goes to the function that was entered last, unless the thread may have left the kernel or
 * the CPU meanwhile.
 */
#include "import/trace/calls/calls.h"

enum {
	/* A function that calls itself in a loop looks like ever deeper recursion. */
	DEPTH_LIMIT = 128
};

/* How many calls stay open, which is 0 if the caller is not among them. */
static size_t find_caller(const struct call_thread *thread, const struct trace_event *event)
{
	size_t depth = calls_depth(thread);

	if (!event->call.caller)
		return MIN(depth, event->call.depth);
	while (depth && thread->calls.items[depth].function != event->call.caller)
		depth--;
	return depth;
}

static bool is_interrupt(struct calls *calls, const struct call_thread *thread,
			 const struct trace_event *event)
{
	return event->call.caller && (event->context > vector_last(&thread->calls).context ||
				      calls_function(calls, event->call.caller)->starts_interrupt);
}

/* An interrupt gets a stack of its own, since the calls that it finds open may have ended. */
static void open_unknown_caller(struct calls *calls, struct call_thread *thread,
				const struct trace_event *event)
{
	const bool interrupts = is_interrupt(calls, thread, event);

	if (!interrupts || calls_depth(thread) >= DEPTH_LIMIT)
		calls_abandon(calls, thread, 0);
	if (!event->call.caller)
		return;

	const stack_id callers = interrupts ? calls_push_mark(calls, 0, MARK_INTERRUPT) : 0;

	calls_open(calls, thread, event->call.caller, callers)->marks =
		interrupts ? TRACE_SPAN_INTERRUPT : 0;
}

void entry_calls_add(struct calls *calls, struct call_thread *thread,
		     const struct trace_event *event)
{
	const size_t depth = find_caller(thread, event);
	const bool switched =
		thread->is_away || calls_function(calls, event->call.function)->ends_switch;

	if (depth && thread->calls.items[depth].calls && !switched)
		vector_last(&thread->calls).own += calls->now - MIN(calls->now, thread->time);
	if (depth && depth < DEPTH_LIMIT)
		calls_abandon(calls, thread, depth);
	else
		open_unknown_caller(calls, thread, event);

	struct open_call *call =
		calls_open(calls, thread, event->call.function, vector_last(&thread->calls).stack);

	call->context = event->context;
	call->calls = 1 + MIN(event->call.repeats, UINT32_MAX - 1);
	/* Where no time can be told, as with a narrow filter, the shares are those of calls. */
	call->own = call->calls;
}
