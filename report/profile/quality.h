/* How many stacks are whole, what each library lacks, and what that costs. */
#pragma once

#include "report/profile/profile.h"

/* Time that was not sampled has no stack, and is in none of these. */
struct stack_counts {
	struct weight whole;
	struct weight stitched; /* they reach their root with frames from other samples */
	struct weight cut;
	struct weight unjudged; /* the input does not say */
};

struct missing_data {
	const char *library;
	const char *path;     /* printable only once escaped */
	const char *build_id; /* or "" */
	const char *what;     /* "callers" or "names" */
	const char *cause;
	const char *remedy;
	struct weight weight;
};

/* All zero is empty. */
struct quality {
	struct stack_counts stacks;
	VECTOR(struct missing_data) missing; /* the costliest first */
};

void quality_fini(struct quality *quality);

/* Fills an empty `quality` for one event, or with NULL for all samples, idle ones included. */
void quality_assess(struct quality *quality, const struct profile *profile,
		    const struct profile_event *only);

/* Shares are of values, as the table's are, so they have a meaning only within one event. */
static inline uint64_t stack_counts_judged(const struct stack_counts *counts)
{
	return counts->whole.value + counts->stitched.value + counts->cut.value;
}

static inline double quality_missing_percent(const struct quality *quality,
					     const struct missing_data *item)
{
	return percent_of(item->weight.value,
			  stack_counts_judged(&quality->stacks) + quality->stacks.unjudged.value);
}

/* Rounded down to a hundredth, so that 100 means all. */
double stack_counts_whole_percent(const struct stack_counts *counts);

void stack_counts_add(struct stack_counts *counts, const struct entry *entry);
