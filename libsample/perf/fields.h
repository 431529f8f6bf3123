/* Finds the fields of one perf record, given its layout. Nothing here has state. */
#pragma once

#include "libsample/perf/abi.h"
#include "libsample/perf/decoder.h"

struct perf_record {
	uint32_t type;
	uint16_t misc;
	struct cursor body; /* failed if the header is cut */
};

/* What samples begin with, and other records end with. */
struct perf_stamp {
	uint32_t pid;
	uint32_t tid;
	uint32_t cpu;
	uint64_t time;
	uint64_t id;
};

/* A part that the layout lacks is empty. */
struct perf_fields {
	struct perf_stamp stamp;
	uint64_t pc;
	uint64_t period;
	uint64_t cgroup;
	struct cursor readings; /* the counters' values, for perf_reading_next() */
	struct cursor chain;
	struct cursor payload;
	struct cursor branches;
	uint64_t registers_abi;
	struct cursor registers;
	struct cursor dump; /* the bytes that the kernel copied */
	uint32_t dump_room; /* the bytes that it left for them */
};

struct perf_reading {
	uint64_t value;
	uint64_t id;
};

static inline struct perf_record perf_record_over(const void *bytes, size_t size, bool big_endian)
{
	struct perf_record record = { .body = cursor_over(bytes, size) };

	record.body.big_endian = big_endian;
	record.type = cursor_u32(&record.body);
	record.misc = cursor_u16(&record.body);
	cursor_u16(&record.body);
	return record;
}

/* The id that tells the record's layout, read in the way that all layouts share; or 0. */
uint64_t perf_record_id(const struct perf_record *record, const struct record_layout *any);

uint64_t perf_record_time(const struct perf_record *record, const struct record_layout *layout);

/* Cuts the stamp off the end of a record that is not a sample. */
struct perf_stamp perf_record_take_stamp(struct perf_record *record,
					 const struct record_layout *layout);

/* Takes the fields of a sample that come before its dump, and empties the others. */
void perf_fields_parse_head(struct perf_fields *fields, struct cursor *body,
			    const struct record_layout *layout);

/* False if the sample is too short for its layout. */
bool perf_fields_parse(struct perf_fields *fields, struct cursor body,
		       const struct record_layout *layout);

/* Replaces the task, period and chain with those in the payload. False if that is too short. */
bool perf_fields_take_wait(struct perf_fields *fields);

bool perf_reading_next(struct cursor *readings, const struct record_layout *layout,
		       struct perf_reading *reading);
