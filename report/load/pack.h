/*
 * --pack: a recording whose stacks are walked and whose frames carry their names, so that it
 * reports anywhere with no binaries. It holds no stack bytes and no mappings.
 */
#pragma once

#include "report/load/load.h"
#include "report/profile/profile.h"

/* Reads the options' inputs through an empty profile, and fills an empty buffer. */
bool pack_inputs(struct buffer *recording, struct profile *profile,
		 const struct load_options *options, struct error *error);
