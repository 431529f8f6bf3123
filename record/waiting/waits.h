/*
 * Turns context switches into samples of waiting time: a stage over the sampler, before the
 * unwinding. Each thread's time off the CPU is exact, from the kernel's switch records.
 *
 * Where the kernel gives a stack at every switch, each wait goes to its own. Elsewhere the stage
 * peeks at the blocked threads every few milliseconds, and the time since a thread's last peek
 * goes to the stack that it finds. Threads that were blocked before sampling began are peeked at
 * in either case.
 */
#pragma once

#include "record/options.h"
#include "record/sampler.h"

struct source *waits_stage_new(struct source *inner, struct sampler *sampler,
			       const struct record_options *options, struct catalog *catalog);
