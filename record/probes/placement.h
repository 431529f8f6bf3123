/* Where a binary lies, or will lie, in memory: a hardware breakpoint needs a run-time address. */
#pragma once

#include "record/probes/subject.h"

/*
 * Finds what to add to the subject's ELF addresses in the target. For a command it turns off
 * address randomisation, so call it before the fork.
 */
bool placement_find_bias(const struct subject *subject, const struct record_options *options,
			 uint64_t *bias, struct error *error);
