/*
 * The sampler for machines with no usable perf events. A library that is preloaded into the command
 * samples each thread from inside (library/library.h), and this side reads what it leaves in shared
 * memory. A program that cannot safely take the library, or that runs already, is only watched.
 */
#pragma once

#include "record/options.h"
#include "record/sampler.h"
#include "record/target/command.h"

struct sampler *preload_sampler_new(const struct record_options *options, struct command *command,
				    struct catalog *catalog, struct error *error);
