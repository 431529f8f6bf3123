/*
 * Finds the hits of a hardware breakpoint that Go repeats.
 *
 * Go preempts a goroutine from a signal handler, by making it call runtime.asyncPreempt. If the
 * signal came during a hit, that call returns to the breakpoint, which fires again. So that
 * function has a breakpoint too. The kernel holds signals back during a uprobe, which needs none of
 * this.
 */
#pragma once

#include "base/map.h"
#include "libsample/event.h"
#include "record/probes/subject.h"

enum {
	REPEATS_DUMP_SIZE = 16 /* what a hit has to hold of its stack, beside its registers */
};

/* All zero is empty. */
struct repeats {
	struct map last_states; /* of each thread's last hit, by tid */
	struct map last_places;
	struct map expected; /* places at which a preempted goroutine will go on */
};

void repeats_fini(struct repeats *repeats);

/* Where to watch for preemption, or false if the subject is not a Go program that has it. */
bool repeats_find_site(const struct subject *subject, struct probe_site *site);

/* Takes each hit of that site. */
void repeats_note_preemption(struct repeats *repeats, const struct event *hit);

/* Takes every other hit. */
bool repeats_is_repeat(struct repeats *repeats, const struct event *hit);
