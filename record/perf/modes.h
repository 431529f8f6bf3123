/*
 * When threads are held, and when they are sampled faster. Both cost the program time, so each
 * lasts only while the samples show a need.
 *
 * A new task starts with a full period, so what it runs after its last sample is never seen, and a
 * task that lives under a period is not seen at all. The kernel cannot change the period of events
 * that tasks have inherited, but it can turn them on and off. So each mode has events of its own.
 */
#pragma once

#include "base/map.h"
#include "record/perf/event_set.h"
#include "unwind/stage.h"

struct modes {
	uint64_t period_ns; /* of the usual rate; with this set, all zero is ready for use */

	uint64_t hold_until;
	uint32_t short_dump_score;

	uint64_t fast_until;
	uint64_t window_start;
	uint64_t window_ns; /* of sampled time */
	uint32_t window_exits;
	struct map parents; /* tid -> the descriptor, plus 1, of an event that is not inherited */
};

void modes_fini(struct modes *modes);

/* `period_ns` is the CPU time that the sample stands for. */
void modes_note_sample(struct modes *modes, uint64_t period_ns);
void modes_note_fork(struct modes *modes, uint32_t parent);
void modes_note_exit(struct modes *modes, uint32_t tid);
void modes_note_deep_stack(struct modes *modes, const struct deep_stack *stack);

struct mode_wishes {
	bool holding;
	bool fast;
};

struct mode_wishes modes_decide(struct modes *modes, uint64_t now);
