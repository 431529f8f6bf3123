/*
 * Makes the profile hold all the CPU time that the kernel measured. About once a second, and when
 * sampling stops, it gives what no sample covers as samples that end with STACK_NOT_SAMPLED.
 *
 * Time goes to the narrowest owner that the kernel's figures show: a thread, else its process, else
 * the target as a whole. Of a counter in hardware, and of a recording of
 * CPUs, only the total is known. A gap of under 1% is left out.
 */
#pragma once

#include "libsample/source.h"
#include "record/options.h"
#include "unwind/tasks/tasks.h"

struct source *cpu_time_stage_new(struct source *inner, struct tasks *tasks,
				  const struct target *target, struct catalog *catalog);
