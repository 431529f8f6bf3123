/* The inside of the decoder, shared by the files that decode samples and other records. */
#pragma once

#include "libsample/perf/chains.h"

struct perf_decoder {
	struct catalog *catalog;
	enum arch_id kernel;
	bool big_endian;
	VECTOR(struct record_layout) layouts;
	struct map layout_by_id;    /* the index plus one */
	struct map last_readings;   /* by id */
	struct map throttled_since; /* by stream id */
	struct map cgroup_names;    /* string ids, by the cgroup's id */
	uint64_t lost_and_told;	    /* by the rings, and not yet matched by a closing total */
	uint64_t time;		    /* of the last event */

	/* The last record's events, and what they point to. */
	event_list events;
	size_t events_taken;
	struct perf_chains chains;
	struct perf_waiting waiting;
	struct user_state user;
	struct buffer build_id;
};

/* NULL for an id that was never added. */
static inline const struct record_layout *perf_decoder_layout(const struct perf_decoder *decoder,
							      uint64_t id)
{
	const uint64_t number = map_get(&decoder->layout_by_id, id);

	return number ? &decoder->layouts.items[number - 1] : NULL;
}

/* Adds an event to those of the record, for the caller to complete. */
static inline struct event *perf_decoder_emit(struct perf_decoder *decoder, enum event_kind kind,
					      const struct perf_stamp *stamp)
{
	vector_reserve(&decoder->events, decoder->events.count + 1);
	decoder->events.items[decoder->events.count++] = (struct event){
		.kind = kind,
		.time = stamp->time,
		.cpu = stamp->cpu,
		.task = { stamp->pid, stamp->tid },
	};
	return &vector_last(&decoder->events);
}

/* Both are false for a malformed record. */
bool perf_decode_sample(struct perf_decoder *decoder, const struct perf_record *record,
			const struct record_layout *layout);
bool perf_decode_sideband(struct perf_decoder *decoder, struct perf_record *record,
			  const struct record_layout *layout);
