/*
 * How a weight differs between a base and a later profile, and whether chance could have done
 * that. Every view shows what is worked out here.
 *
 * The runs of a side are averaged, and their spread is the noise, as in Student's t-test. With one
 * run on each side only the noise of sampling is known: N samples vary by about the root of N.
 */
#pragma once

#include "report/profile/profile.h"

enum verdict {
	VERDICT_NOISE,
	VERDICT_SLOWER,
	VERDICT_FASTER,
	VERDICT_COUNT,
};

/* A change is real when it is as unlikely as this many deviations of a normal distribution. */
enum {
	CHANGE_DEVIATIONS = 3
};

/* Amounts are those of one run: nanoseconds, periods or calls; samples where only those compare. */
struct change {
	double base;
	double now;
	double standard_error; /* of their difference */
	double noise;	       /* the largest difference that is not real */
	enum verdict verdict;
	struct weight base_sum; /* over all runs, and never scaled */
	struct weight now_sum;
};

typedef VECTOR(struct change) change_list;
typedef VECTOR(struct weight) weight_list;

/*
 * Says what some things, such as rows or boxes, weigh in one run: `count` entries from `first` on,
 * of `side`, which is the event or its base. `weights` comes empty, and is indexed by thing.
 */
typedef void change_weigher(void *context, const struct profile_event *side, size_t first,
			    size_t count, weight_list *weights);

/*
 * Replaces `changes` with one for each thing, for an event that has a base. With `relative`, every
 * run is scaled to the event's own total, so that shares are compared.
 */
void change_measure_each(change_list *changes, const struct profile_event *event, bool relative,
			 change_weigher *weigh, void *context);

struct change change_of_total(const struct profile_event *event, bool relative);

struct call_tree;

/* By node, of its total. The tree is made of the event's entries, and after them the base's. */
void change_of_nodes(change_list *changes, const struct profile_event *event, bool relative,
		     const struct call_tree *tree);

/* How many standard errors are as unlikely as so many normal deviations, given the runs. */
double change_critical_value(const struct profile_event *event, double deviations);

/* Whether the noise is the spread of runs, or else that of sampling. */
bool change_has_spread(const struct profile_event *event);

/* The number of runs that two equal sides need to be as precise as `factor` times the samples. */
double change_runs_like_samples(double factor);

/* Now over base: infinite for what is new, and 1 for what neither has. */
double change_ratio(const struct change *change);

/* "slower", "faster" or "noise"; for exact counts "more", "fewer", and "same" if they are. */
const char *change_verdict_name(const struct profile_event *event, const struct change *change);

struct change_text {
	char text[32];
};

/* "12.3 ms", or else a plain whole number. */
struct change_text change_format_amount(const struct profile_event *event, double amount);

/* "+12.5%", "new" or "gone". */
struct change_text change_format_ratio(const struct change *change);

/* The size of a typical sample of `side`, which is the event or its base. */
double change_sample_size(const struct profile_event *event, const struct profile_event *side);

/* Whether the changes of this event are in nanoseconds. */
bool change_is_time(const struct profile_event *event);

/* Of periods, or else of samples or calls. */
bool change_is_of_values(const struct profile_event *event);

/* Whether every call or hit was counted, so that there is no noise of sampling. */
bool change_is_exact(const struct profile_event *event);
