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
#include "record/perf/holders.h"

struct modes {
	struct event_set *events; /* with this set, all zero is ready for use */
	bool is_new;		  /* the mode changed at the last update */

	struct deep_stacks deep_stacks;
	struct holders *holders; /* while threads are held; else NULL */
	uint64_t hold_until;
	uint32_t hold_score;
	struct runtime_processes *runtimes; /* once some process has an interpreter */
	uint32_t runtime_score;
	uint32_t runtime_lead; /* of recent samples in an interpreter over all others */

	uint64_t fast_until;
	uint64_t window_start;
	uint64_t window_ns; /* of sampled time */
	uint32_t window_exits;
	struct map parents; /* tid -> the descriptor, plus 1, of an event that is not inherited */
};

void modes_fini(struct modes *modes);

/* Takes note of a sample, fork or exit. */
void modes_follow(struct modes *modes, const struct event *event);

/* False, the first time, if the kernel turns out unable to hold a thread. */
bool modes_note_deep_stack(struct modes *modes, const struct deep_stack *stack);

/* See hold_for_runtime() in record/sampler.h. */
bool modes_note_runtime(struct modes *modes, struct runtime_processes *processes, bool is_new);

/* While sampling is on: changes to the mode that is needed now. */
void modes_update(struct modes *modes, uint64_t now);

/* Until the next update. */
void modes_stop_holding(struct modes *modes);
