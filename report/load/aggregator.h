/*
 * Sums samples as they stream by, before anything has a name, so that memory follows the distinct
 * stacks. All zero is an empty aggregator.
 */
#pragma once

#include "report/load/programs.h"
#include "report/profile/profile.h"

/* Whose sample it was. Fields that no view or filter will ask about are left 0. */
struct owner {
	struct task task;
	string_id host;
	program_id program;
	uint32_t is_idle_task;
	uint64_t slice;
};

struct aggregator_key {
	stack_id stack;
	counter_id counter;
	uint32_t owner;
	uint32_t cpu;
	uint16_t run;
	uint8_t end;
	uint8_t is_stitched : 1;
	uint8_t wait_flags : 7; /* enum wait_flag, of single waits */
};

struct aggregator_row {
	struct weight weight;
	struct aggregator_key key;
};

struct aggregator_counter {
	uint64_t period; /* of its first sample */
	uint64_t samples;
	uint64_t period_sum;
	bool period_varies;
	bool has_samples;
	bool has_not_sampled;
};

enum {
	AGGREGATOR_BATCH_SIZE = 128
};

struct aggregator {
	VECTOR(struct aggregator_row) rows;
	VECTOR(struct aggregator_counter) counters; /* by counter id */
	VECTOR(struct moment) moments;		    /* `entry` is an index in `rows` */
	struct key_set owners;
	uint16_t run;	/* that samples are now added to; the rows of each are consecutive */
	uint64_t slice; /* likewise: when the slice of -s time starts */

	VECTOR(uint32_t) first_rows; /* by stack: its first row plus 1 */
	struct id_index later_rows;
	uint32_t last_owner;
	struct aggregator_row batch[AGGREGATOR_BATCH_SIZE]; /* samples that are not summed yet */
	size_t batch_count;
};

void aggregator_fini(struct aggregator *aggregator);

/* `details` is a set of enum detail. */
void aggregator_add(struct aggregator *aggregator, const struct event *event, string_id host,
		    program_id program, unsigned details);

/* Call it after the last sample, before reading the rows or moments. */
void aggregator_flush(struct aggregator *aggregator);

/* Sums the rows again with only these details, and drops the moments. */
void aggregator_coarsen(struct aggregator *aggregator, unsigned details);

static inline const struct owner *aggregator_owner(const struct aggregator *aggregator, uint32_t id)
{
	return key_set_at(&aggregator->owners, id, sizeof(struct owner));
}
