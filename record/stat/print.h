/* Counts in the layouts of perf stat: for people, with a separator, or as JSON. */
#pragma once

#include "record/stat/figures.h"

#include <stdio.h>

/* Of all runs, or of one interval. */
struct stat_results {
	struct tally *tallies; /* by line */
	struct mean elapsed_ns;
	struct mean user_ns; /* of the command */
	struct mean system_ns;
};

void stat_print_totals(FILE *out, const struct stat_options *options,
		       const struct counters *counters, const struct stat_results *results);

/* `number` counts from 0, and `time_ns` is from the start to the interval's end. */
void stat_print_interval(FILE *out, const struct stat_options *options,
			 const struct counters *counters, const struct stat_results *results,
			 uint64_t number, uint64_t time_ns);
