/*
 * The kinds of event that a counter can measure, each one row of one table. A producer names its
 * kind. Code that sums, compares or shows events reads the row, and never tests the kind.
 */
#pragma once

#include <stdbool.h>

/* Recordings store these numbers. */
enum counter_kind {
	COUNTER_SAMPLED = 0, /* cycles, the timer and the like */
	COUNTER_TRACEPOINT = 1,
	COUNTER_PROBE = 2,	   /* one sample a hit */
	COUNTER_OFF_CPU = 3,	   /* the period is time spent waiting */
	COUNTER_CALLS = 4,	   /* exact `calls` of a stack's innermost function, and no time */
	COUNTER_FUNCTION_TIME = 5, /* exact `calls`, and self time as the period */
	COUNTER_HEAP_BYTES = 6,	   /* the period is bytes, and `calls` are their blocks */
	COUNTER_HEAP_BLOCKS = 7,   /* the period is blocks, and `calls` is their variance */
	COUNTER_KIND_COUNT,
};

/* Recordings have the first. A report derives the others, and each with the suffix. */
#define HEAP_ALLOC_NAME "heap-alloc"
#define HEAP_LIVE_NAME "heap-live"
#define HEAP_PEAK_NAME "heap-peak"
#define HEAP_BLOCKS_SUFFIX "-blocks"

/* How weights are shown as whole numbers. */
enum unit {
	UNIT_SAMPLES, /* as many as the nominal rate would have taken */
	UNIT_PERIODS,
	UNIT_MICROSECONDS, /* weights are nanoseconds */
	UNIT_CALLS,
	UNIT_BYTES,
	UNIT_BLOCKS,
};

struct event_traits {
	const char *noun;	/* as in "of probe 'open'" */
	const char *count_name; /* heads the count of its samples or calls */
	enum unit unit;		/* UNIT_SAMPLES gives way to UNIT_PERIODS where the periods vary */
	unsigned rank;		/* a report shows the lowest first; below COUNTER_KIND_COUNT */

	/* How it adds up. */
	bool is_periodic; /* it samples running code at a rate, so the idle task is in it too */
	bool is_waiting;  /* it is time off the CPU, which "wall" adds to running time */
	bool is_exact;	  /* it is a count with no sampling noise, and its callers matter most */
	bool has_calls;	  /* samples carry exact calls, which are shown in place of their number */
	bool is_heap;	  /* it is an amount of memory, sampled by bytes */

	/* How it is shown. */
	bool is_requested; /* the user placed each one: it is shown even if never hit, and a view
			      of one event joins them all */
	bool is_trace;	   /* without stacks, it feeds the trace analyses and not the table */
};

extern const struct event_traits event_kinds[COUNTER_KIND_COUNT];

/* "samples", "events", "microseconds", "calls", "bytes" or "blocks". */
const char *unit_name(enum unit unit);
