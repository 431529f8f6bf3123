/* CPU time that no sample covers, which a report shows as a stack of one frame. */
#pragma once

#include "report/profile/profile.h"

stack_id not_sampled_stack(struct catalog *catalog);

/* Also true of that stack as it comes back from folded text. */
bool not_sampled_is_stack(const struct catalog *catalog, stack_id stack);

/*
 * Such time is stored about once a second, after it was spent. Gives the start of the stretch that
 * ends at `time`: the thread's last such record, which `ends` remembers, and never before
 * `earliest`.
 */
uint64_t not_sampled_start(struct map *ends, uint32_t thread, uint64_t earliest, uint64_t time);

/* "Not sampled: AMOUNT, SHARE; causes and remedies", for the `value` that an event has. */
char *not_sampled_describe(const struct profile *profile, const struct profile_event *event,
			   uint64_t value);
