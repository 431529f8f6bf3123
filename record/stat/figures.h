/* What is made of counts: scaling, means over runs, and the figure that perf puts beside each. */
#pragma once

#include "record/stat/counters.h"

/* A running mean and variance, by Welford's method. All zero has no values. */
struct mean {
	uint64_t count;
	double value;
	double squares; /* of the distances from the mean */
};

void mean_add(struct mean *mean, double value);

/* The standard error of the mean, and the same as a percentage of it. */
double mean_error(const struct mean *mean);
double mean_error_percent(const struct mean *mean);

/* One event over the runs so far, or over one interval. */
struct tally {
	struct mean counted; /* of the runs in which it was counted */
	struct mean running_ns;
	struct mean enabled_ns;
};

/* With `scale`, an event that ran for part of its time is taken to have gone on at that rate. */
void tally_add(struct tally *tally, const struct count *count, bool scale);

/* The share of its time for which it ran. */
double tally_running_percent(const struct tally *tally);

struct figure {
	double value;
	int decimals;
	bool is_percent;
	const char *unit; /* NULL where there is no figure */
};

/* For the event at `index`. There is a tally for each event. */
struct figure figure_derive(const struct counters *counters, const struct tally *tallies,
			    size_t index, double elapsed_ns);
