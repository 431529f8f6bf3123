/*
 * Sums samples as they stream by, before anything has a name, so that memory follows the distinct
 * stacks. All zero is an empty tally.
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
};

struct tally_key {
	stack_id stack;
	counter_id counter;
	uint32_t owner;
	uint32_t cpu;
	uint16_t run;
	uint8_t end;
	uint8_t is_stitched;
};

struct tally_row {
	struct weight weight;
	struct tally_key key;
};

struct tally_counter {
	uint64_t period; /* of its first sample */
	uint64_t samples;
	uint64_t period_sum;
	bool period_varies;
	bool has_samples;
	bool has_not_sampled;
};

enum {
	TALLY_BATCH_SIZE = 128
};

struct tally {
	VECTOR(struct tally_row) rows;
	VECTOR(struct tally_counter) counters; /* by counter id */
	VECTOR(struct moment) moments;	       /* `entry` is an index in `rows` */
	struct key_set owners;
	uint16_t run; /* that samples are now added to; the rows of each are consecutive */

	VECTOR(uint32_t) first_rows; /* by stack: its first row plus 1 */
	struct id_index later_rows;
	uint32_t last_owner;
	struct tally_row batch[TALLY_BATCH_SIZE]; /* samples that are not summed yet */
	size_t batch_count;
};

void tally_fini(struct tally *tally);

/* `details` is a set of enum detail. */
void tally_add(struct tally *tally, const struct event *event, string_id host, program_id program,
	       unsigned details);

/* Call it after the last sample, before reading the rows or moments. */
void tally_flush(struct tally *tally);

/* Sums the rows again with only these details, and drops the moments. */
void tally_coarsen(struct tally *tally, unsigned details);

static inline const struct owner *tally_owner(const struct tally *tally, uint32_t id)
{
	return key_set_at(&tally->owners, id, sizeof(struct owner));
}
