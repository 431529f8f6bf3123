/*
 * Follows each thread's open calls through a function trace, and makes a sample and a span of each
 * call that ends. graph_calls.c reads function_graph's entries and exits; entry_calls.c makes what
 * it can of the function tracer, which has entries alone.
 */
#pragma once

#include "base/ranges.h"
#include "import/trace/addresses.h"
#include "import/trace/calls/lookahead.h"
#include "import/trace/calls/sums.h"

/* Frames that stand for no function. */
#define MARK_EARLIER "[entered before the trace]"
#define MARK_INTERRUPT "[interrupt]"
#define MARK_SWITCHED_OUT "[switched out]"

struct traced_function {
	frame_id frame;		 /* 0 until the function is first met */
	string_id name;		 /* without its module */
	stack_id callers, stack; /* of its latest call, since the next often has the same */
	bool starts_interrupt;
	bool ends_switch; /* the first function that a thread runs when it is switched in */
};

/* A length of time, and how much of it lies inside the window. */
struct windowed_time {
	uint64_t all;
	uint64_t inside;
};

struct open_call {
	string_id function; /* as the trace spelled it; 0 if its name is not known */
	stack_id stack;
	uint32_t calls; /* 0 if its entry is not in the trace */
	uint16_t marks; /* enum trace_span_mark */
	uint8_t context;
	bool in_interrupt;
	uint64_t timestamp; /* of its entry, if `calls` is not 0 */
	uint64_t start;	    /* no earlier than the end of the call before it */
	uint64_t cursor;    /* where its next callee can start at the earliest */
	uint64_t callees;   /* their time */
	uint64_t own;	    /* the function tracer's estimate of its self time */
	uint64_t away;	    /* the part of its self time for which it was switched out */
	/* Only with a window: where its callees lie, and where it was switched out. */
	struct windowed_time in_callees, switched_out;
};

struct call_thread {
	struct task task;
	uint32_t cpu;
	/* Item 0 stands for the thread itself, so a call's index is its depth plus one. */
	VECTOR(struct open_call) calls;
	uint64_t time;	     /* of its latest event */
	uint64_t away_since; /* when another thread was first seen on its CPU */
	uint64_t losses;     /* how many there had been at its latest event */
	bool is_away;
	bool is_fresh; /* nothing is known of what it did before */
	bool has_entries_only;
};

struct call_cpu {
	struct call_thread *current;
	uint64_t seen_since; /* its first event after the start or a loss */
};

struct call_output {
	struct event event;
	struct trace_event trace;
	struct trace_span span;
};

/* All zero is ready once `catalog`, `notices` and `window` are set. */
struct calls {
	struct catalog *catalog;
	struct event_queue *notices;
	const range_list *window;
	struct lookahead *lookahead; /* or NULL */
	struct sums *sums;	     /* owned; NULL if each call needs its own sample */
	bool wants_spans;
	struct addresses addresses;
	VECTOR(struct traced_function) functions; /* by string_id */
	VECTOR(struct call_thread *) threads;
	struct map thread_index;
	VECTOR(struct call_cpu) cpus; /* by number plus one, so that CPU_UNKNOWN is first */
	VECTOR(struct call_output) outputs;
	size_t outputs_given;
	counter_id graph_counter, entry_counter, count_counter;
	uint64_t now;
	uint64_t sample_time; /* of the latest one */
	bool has_samples;
	uint64_t losses;
	bool has_times; /* timestamps or durations */
	uint64_t open_at_start, open_at_end;
	uint32_t addresses_named, addresses_doubtful, addresses_unnamed;
};

void calls_fini(struct calls *calls);

/* Takes an event of one of the four kinds that fill `call`. False if the sums now stand for it. */
bool calls_add(struct calls *calls, const struct event *event);
void calls_add_loss(struct calls *calls, const struct event *event);

/* Ends the calls that are still open, and says what a reader should know. */
void calls_finish(struct calls *calls);

/* The next sample or span, if any is ready. */
static inline bool calls_next(struct calls *calls, struct event *event)
{
	if (calls->outputs_given == calls->outputs.count)
		return false;

	struct call_output *output = &calls->outputs.items[calls->outputs_given++];

	*event = output->event;
	if (event->kind == EVENT_TRACE) {
		event->trace = &output->trace;
		if (output->trace.kind == TRACE_SPAN)
			output->trace.span = &output->span;
	}
	if (calls->outputs_given == calls->outputs.count)
		calls->outputs_given = calls->outputs.count = 0;
	return true;
}

/* The rest is for graph_calls.c and entry_calls.c. */

void graph_calls_add(struct calls *calls, struct call_thread *thread,
		     const struct trace_event *event);
void entry_calls_add(struct calls *calls, struct call_thread *thread,
		     const struct trace_event *event);

struct traced_function *calls_meet_function(struct calls *calls, string_id id);

/* Valid until the next function is met. */
static inline struct traced_function *calls_function(struct calls *calls, string_id id)
{
	if (LIKELY(id < calls->functions.count && calls->functions.items[id].frame))
		return &calls->functions.items[id];
	return calls_meet_function(calls, id);
}

stack_id calls_push_mark(struct calls *calls, stack_id callers, const char *mark);

/* Starts a call now, whose frame goes on `callers`. A function of 0 adds no frame. */
struct open_call *calls_open(struct calls *calls, struct call_thread *thread, string_id function,
			     stack_id callers);

/*
 * Ends the innermost call, of which `total` is counted, with its callees. `duration` is what the
 * trace itself gives, or DURATION_UNKNOWN.
 */
void calls_close(struct calls *calls, struct call_thread *thread, uint64_t total,
		 uint64_t duration);

/* Ends calls whose exits are not in the trace, until `depth` are left. */
void calls_abandon(struct calls *calls, struct call_thread *thread, size_t depth);

/* Sets its depth to that of a callee of the innermost open call. */
void calls_add_span(struct calls *calls, const struct call_thread *thread, struct trace_span span);

static inline void calls_add_windowed(const struct calls *calls, struct windowed_time *time,
				      uint64_t start, uint64_t end)
{
	time->all += end - start;
	time->inside += range_list_overlap(calls->window, start, end);
}

static inline size_t calls_depth(const struct call_thread *thread)
{
	return thread->calls.count - 1;
}

static inline uint64_t calls_seen_since(const struct calls *calls, const struct call_thread *thread)
{
	return calls->cpus.items[(uint32_t)(thread->cpu + 1)].seen_since;
}
