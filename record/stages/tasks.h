/*
 * The first stage after the sampler. It keeps the one table of threads and processes, which every
 * later stage reads: when an event reaches a stage, the table shows the target at that event.
 */
#pragma once

#include "record/sampler.h"
#include "unwind/tasks/tasks.h"

/* Owns the sampler, and borrows the table. */
struct source *tasks_stage_new(struct sampler *sampler, struct tasks *tasks);
