/* How many stacks are whole, and the gaps: what each library lacks, and what that costs. */
#pragma once

#include "report/profile.h"

/* In samples. */
struct stack_counts {
	uint64_t whole;
	uint64_t stitched; /* they reach their root with frames from other samples */
	uint64_t cut;
	uint64_t unjudged; /* the input does not say */
};

struct gap {
	const char *library;
	const char *path;     /* printable only once escaped */
	const char *build_id; /* or "" */
	const char *missing;  /* "callers" or "names" */
	const char *cause;
	const char *remedy;
	uint64_t samples;
};

/* All zero is empty. */
struct quality {
	struct stack_counts stacks;
	VECTOR(struct gap) gaps; /* the costliest first */
};

void quality_fini(struct quality *quality);

/* Fills an empty `quality` for one event, or with NULL for all samples, idle ones included. */
void quality_assess(struct quality *quality, const struct profile *profile,
		    const struct profile_event *only);

static inline uint64_t stack_counts_total(const struct stack_counts *counts)
{
	return counts->whole + counts->stitched + counts->cut + counts->unjudged;
}
