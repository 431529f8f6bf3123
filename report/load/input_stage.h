/*
 * One input as cgreport wants it: opened whatever its kind, with every stack walked, and without
 * the samples that --cpu and --time leave out. It prints the input's warnings and its own progress.
 */
#pragma once

#include "libsample/source.h"
#include "report/load/load.h"
#include "report/profile/profile.h"

/* Borrows everything. It adds to `profile->facts` as it is read. `details` are DETAIL_ bits. */
struct source *input_stage_open(const char *path, struct profile *profile,
				const struct load_options *options, unsigned details,
				struct error *error);

/* The same for a recording that is being read already, which it takes over. */
struct source *input_stage_over(struct source *recording, const char *path, struct profile *profile,
				const struct load_options *options, unsigned details,
				struct error *error);
