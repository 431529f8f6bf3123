/*
 * All that a perf.data file says beside its records: the events that were opened, the machine,
 * build-IDs and tracepoint formats. A plain file has these in sections, and a piped one in records
 * of the same content, in any order. So counters are made only when samples begin.
 */
#pragma once

#include "base/map.h"
#include "import/perf/stream.h"
#include "libsample/event_queue.h"
#include "libsample/perf/fields.h"

enum {
	PERF_EVENT_LIMIT = 64 * 1024,
	PERF_ID_LIMIT = 1024 * 1024,
	PERF_SECTION_SIZE_LIMIT = 64 * 1024 * 1024,
};

/* What matters of one perf_event_attr. */
struct attributes {
	uint32_t type;
	uint64_t config;
	uint64_t rate; /* a frequency or a period */
	bool is_frequency;
	bool is_monotonic;
	bool is_precise;
	uint32_t counter_flags;
	struct record_layout layout;
	string_id name; /* 0 unless the file spells it */
};

struct description {
	struct catalog *catalog;
	struct perf_decoder *decoder;
	bool big_endian;
	bool knows_arch;
	bool precise_samples_skid;
	bool has_hardware_trace;
	bool has_bpf_output; /* as that of --off-cpu */
	bool is_simpleperf;

	VECTOR(struct attributes) events;
	struct map event_by_id; /* the index plus one */
	size_t counter_count;	/* how many of `events` have been given their counters */
	struct map name_uses;	/* by string id */

	/* The values are string ids. */
	struct map names_by_config;
	struct map formats_by_config;
	struct map build_ids; /* by the id of the path */
	string_id kernel_build_id;

	uint64_t wall_clock_offset; /* or 0 */
	struct event_queue notices;
};

void description_init(struct description *description, struct catalog *catalog, bool big_endian);
void description_fini(struct description *description);

/* Takes the name as uname spells it. */
void description_set_arch(struct description *description, const char *name);

/* Gives a mapping the build-ID that the file lists for its path. */
void description_complete_mapping(const struct description *description, struct mapping *mapping);

/* header.c: reads all before and after the records, and leaves the stream at the first. */
bool description_read_header(struct description *description, struct stream *stream,
			     bool *is_folder, struct error *error);
/* Takes in one of perf's own records, with any bytes that follow it. */
bool description_read_record(struct description *description, struct stream *stream,
			     struct perf_record *record, struct error *error);

/* events.c */
bool description_add_event(struct description *description, struct cursor attributes,
			   struct cursor ids, struct error *error);
bool description_add_id(struct description *description, uint64_t event, uint64_t id);
void description_name_event(struct description *description, uint64_t id, const char *name);
void description_make_counters(struct description *description);

/* features.c: an unknown or damaged feature is left out. */
bool description_wants_feature(uint64_t feature);
void description_read_feature(struct description *description, uint64_t feature,
			      struct cursor bytes);
void description_read_build_id(struct description *description, struct perf_record *record);

/* simpleperf.c */
void description_note_simpleperf(struct description *description);
void description_read_simpleperf_record(struct description *description,
					struct perf_record *record);

/* tracing.c */
void description_read_tracing_data(struct description *description, struct cursor bytes);
