/*
 * Finds the callers of a stack that is deeper than its dump, from other sightings of the same
 * thread's stack: whole samples, and while recording, reads of the live stack.
 *
 * A sighting is from another moment, and two callers can leave the same stack top. So a join is
 * only a claim at first. It holds once enough sightings around the sample agree, and falls as soon
 * as one disagrees. docs/unwinding.md gives the rules and their limits.
 */
#pragma once

#include "unwind/stack_memo.h"

/* All zero, but for `serial`, is a thread of which nothing is known. */
struct stitch_thread {
	uint32_t serial; /* never shared with another thread, as a tid can be */
	bool was_cut;
	uint32_t epoch;
	VECTOR(uint32_t) unconfirmed; /* landmarks that a live read saw, innermost first */
	uint64_t next_read_time;
	uint64_t sp_at_read; /* of the sample that led to the last live read */
};

/* One walked sample. */
struct sighting {
	struct stitch_thread *thread;
	const struct walk_subject *subject;
	const struct user_state *user;
	const struct walk *walk;
	struct stack_memo *memo;
	uint64_t time;
};

struct claim {
	uint32_t frames; /* how many outermost frames rest on it; 0 for no claim */
	uint32_t landmark;
	uint32_t run;
	uint32_t epoch;
	uint64_t time;
};

/* Only with URGENCY_NONE can the verdict be VERDICT_OPEN. */
enum urgency {
	URGENCY_NONE,
	URGENCY_DUE,   /* the sample cannot wait longer */
	URGENCY_FINAL, /* there is no more evidence to be had */
};

enum verdict {
	VERDICT_OPEN,
	VERDICT_HOLDS,
	VERDICT_FALLS,
};

struct stitcher;

struct stitcher *stitcher_new(struct walker *walker);
void stitcher_free(struct stitcher *stitcher);
void stitch_thread_fini(struct stitch_thread *thread);

/* After catalog_forget_stacks(). Open claims fall. */
void stitcher_forget(struct stitcher *stitcher);

/* Learns from the sample and interns it, with the claimed callers where there is a claim. */
stack_id stitcher_add(struct stitcher *stitcher, const struct sighting *sighting,
		      struct claim *claim);

enum verdict stitcher_judge(const struct stitcher *stitcher, const struct claim *claim,
			    enum urgency urgency);
