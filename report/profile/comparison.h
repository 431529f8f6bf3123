/*
 * The rows of an event that has a base, each with its change. Waiting time is the own time of the
 * function that waits (see waiter.h), or else all of it would be in one row, the scheduler's.
 */
#pragma once

#include "report/profile/change.h"
#include "report/profile/rows.h"

struct comparison {
	const struct profile_event *event;
	bool relative;
	struct rows rows; /* only their keys mean anything */
	struct change total;
	change_list selves; /* by row */
	change_list totals; /* by row, with its callees; empty unless asked for */
};

/* Rows are by function unless the options have keys. Borrows everything. */
void comparison_init(struct comparison *comparison, const struct profile *profile,
		     const struct profile_event *event, const struct row_options *options,
		     bool relative);
void comparison_fini(struct comparison *comparison);

/* The totals if the options asked for children, and else the selves. */
static inline const change_list *comparison_changes(const struct comparison *comparison)
{
	return comparison->totals.count ? &comparison->totals : &comparison->selves;
}

/* An amount as a percentage of the base's total; of the new total if the base is empty. */
double comparison_percent(const struct comparison *comparison, double amount);
