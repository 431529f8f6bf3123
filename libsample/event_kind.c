#include "libsample/event_kind.h"

/* By rank: whoever counts calls wants to see those first. */
const struct event_traits event_kinds[COUNTER_KIND_COUNT] = {
	[COUNTER_FUNCTION_TIME] = {
		.noun = "event",
		.count_name = "Calls",
		.unit = UNIT_MICROSECONDS,
		.rank = 0,
		.has_calls = true,
	},
	[COUNTER_CALLS] = {
		.noun = "event",
		.count_name = "Calls",
		.unit = UNIT_CALLS,
		.rank = 1,
		.is_exact = true,
		.has_calls = true,
	},
	[COUNTER_SAMPLED] = {
		.noun = "event",
		.count_name = "Samples",
		.unit = UNIT_SAMPLES,
		.rank = 2,
		.is_periodic = true,
	},
	[COUNTER_PROBE] = {
		.noun = "probe",
		.count_name = "Hits",
		.unit = UNIT_SAMPLES,
		.rank = 3,
		.is_exact = true,
		.is_requested = true,
	},
	[COUNTER_OFF_CPU] = {
		.noun = "event",
		.count_name = "Samples",
		.unit = UNIT_MICROSECONDS,
		.rank = 4,
		.is_waiting = true,
	},
	[COUNTER_TRACEPOINT] = {
		.noun = "event",
		.count_name = "Samples",
		.unit = UNIT_SAMPLES,
		.rank = 5,
		.is_trace = true,
	},
	[COUNTER_HEAP_BYTES] = {
		.noun = "event",
		.count_name = "Samples",
		.unit = UNIT_BYTES,
		.rank = 6,
		.is_heap = true,
	},
	[COUNTER_HEAP_BLOCKS] = {
		.noun = "event",
		.count_name = "Samples",
		.unit = UNIT_BLOCKS,
		.rank = 7,
		.is_heap = true,
	},
};

const char *unit_name(enum unit unit)
{
	static const char *const names[] = {
		[UNIT_SAMPLES] = "samples",
		[UNIT_PERIODS] = "events",
		[UNIT_MICROSECONDS] = "microseconds",
		[UNIT_CALLS] = "calls",
		[UNIT_BYTES] = "bytes",
		[UNIT_BLOCKS] = "blocks",
	};

	return names[unit];
}
