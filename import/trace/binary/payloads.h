/* Decodes the raw records of tracepoint samples, from cgrec or perf. All zero is ready for use. */
#pragma once

#include "import/trace/binary/layout.h"
#include "import/trace/record.h"
#include "libsample/event_queue.h"

struct payload_type {
	struct layout *layout; /* NULL if there is none that can be read */
	bool is_known;
	bool has_warned;
};

struct payloads {
	VECTOR(struct payload_type) types; /* by counter */
	struct addresses addresses;	   /* of which it knows none */
	bool big_endian;
	bool has_named_library;
};

void payloads_fini(struct payloads *payloads);

/* False if the sample is no tracepoint's or cannot be decoded, which it says once. */
bool payloads_decode(struct payloads *payloads, struct catalog *catalog, const struct event *event,
		     struct event_queue *notices, struct trace_record *record);
