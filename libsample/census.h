/*
 * Counts the definitions that lie ahead without storing them, so that a file which will pass the
 * limit on a table is refused before it has taken the time and memory of getting there.
 */
#pragma once

#include "base/input.h"
#include "libsample/table_reader.h"

/* Whether the tables have grown so large that reading ahead costs less than finding out. */
static inline bool census_is_due(const struct table_reader *tables)
{
	const size_t bulky = tables->strings.count + tables->tasks.count + tables->counters.count +
			     tables->images.count + tables->places.count + tables->frames.count;

	return !tables->is_counted &&
	       (bulky > TABLE_SIZE_LIMIT / 8 || tables->stacks.count > TABLE_SIZE_LIMIT / 2);
}

/*
 * Whether a table passes its limit before the next reset: in `records`, or in the chunks of
 * `input`, which is left where it was. That may be NULL, and is ignored if it cannot seek.
 */
bool census_passes_limit(struct table_reader *tables, struct cursor records, struct input *input);
