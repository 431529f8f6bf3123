/*
 * The sampler for machines with no usable perf events. At each tick of a timer it stops the
 * threads that are running, copies their registers and stacks, and lets them go on.
 */
#pragma once

#include "record/command.h"
#include "record/options.h"
#include "record/sampler.h"

struct sampler *ptrace_sampler_new(const struct record_options *options, struct command *command,
				   struct catalog *catalog, struct error *error);
