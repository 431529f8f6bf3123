/*
 * Makes samples of the time that threads spend off the CPU. It comes after the unwinding stage,
 * and never stops, wakes or traces a thread.
 *
 * Where the kernel gives a stack at every switch, each wait goes to its own. Elsewhere stacks are
 * read through /proc: of every long wait, and of the short ones that a random tick selects. No wait
 * is given the stack of another unless the ticks say so, and time whose stack was not seen has a
 * frame that says so.
 */
#pragma once

#include "record/options.h"
#include "record/sampler.h"

struct tasks;

/* `runtimes` is that stage, or NULL. */
struct source *waiting_stage_new(struct source *inner, const struct sampler *sampler,
				 struct source *runtimes, struct tasks *tasks,
				 const struct record_options *options);
