#include "report/profile/change.h"

#include "base/number.h"
#include "report/profile/call_tree.h"
#include "report/profile/heap.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

/*
 * A few runs may agree by luck. So the noise of sampling counts as this many more degrees of
 * freedom, as in Smyth's moderated t-test, but it never makes the spread smaller.
 */
#define PRIOR_FREEDOM 4.0

/* How much a few long waits or calls are taken to vary from run to run. */
#define TIMED_VARIATION 0.1

/* Scaling leaves equal shares this far apart. */
#define ROUNDING_ERROR 1e-12

/* One thing over the runs of one side. */
struct series {
	struct weight sum;
	double mean;
	double squares; /* of the distances from the mean */
};

typedef VECTOR(struct series) series_list;

static bool has_periods(const struct profile_event *event)
{
	return event->total.value != event->total.samples;
}

/* Folded stacks have no periods, so beside them only samples compare. */
bool change_is_of_values(const struct profile_event *event)
{
	return !profile_traits(event)->is_periodic || !event->total.samples ||
	       !event->base->total.samples || has_periods(event) == has_periods(event->base);
}

bool change_is_time(const struct profile_event *event)
{
	return change_is_of_values(event) && profile_measures_time(event);
}

bool change_is_exact(const struct profile_event *event)
{
	return profile_traits(event)->is_exact ||
	       (profile_traits(event)->is_heap && event->counter.period == 1 &&
		(!event->base || event->base->counter.period == 1));
}

static double size_of(const struct profile_event *event, const struct weight *weight)
{
	return (double)(change_is_of_values(event) ? weight->value : weight->samples);
}

double change_sample_size(const struct profile_event *event, const struct profile_event *side)
{
	if (!change_is_of_values(event))
		return 1;
	return (double)MAX(side->nominal_period, side->mean_period);
}

static double run_count(const struct profile_event *side)
{
	return (double)MAX(side->runs.count, 1);
}

static double freedom_of(const struct profile_event *event)
{
	return run_count(event) + run_count(event->base) - 2;
}

bool change_has_spread(const struct profile_event *event)
{
	return freedom_of(event) > 0;
}

/* With n runs a side and no spread, the variance is that of one run times 4 / (n (2 n + 2)). */
double change_runs_like_samples(double factor)
{
	return ceil(sqrt(factor * PRIOR_FREEDOM / 2));
}

/* Student's quantile by Abramowitz and Stegun, 26.7.5: within 1% from five degrees of freedom. */
double change_critical_value(const struct profile_event *event, double deviations)
{
	const double z = deviations, s = z * z, n = freedom_of(event) + PRIOR_FREEDOM;
	const double first = (s + 1) / 4;
	const double second = ((5 * s + 16) * s + 3) / 96;
	const double third = (((3 * s + 19) * s + 17) * s - 15) / 384;
	const double fourth = ((((79 * s + 776) * s + 1482) * s - 1920) * s - 945) / 92160;

	if (!change_has_spread(event))
		return z;
	return z * (1 + (first + (second + (third + fourth / n) / n) / n) / n);
}

/*
 * Waits and calls are timed, so even one long one is known as well as sampling at 1 kHz would know
 * it. Only a second run can show how it varies, and until then a guess must do.
 */
static double timing_variance(const struct profile_event *event, double size)
{
	const double guess = change_has_spread(event) ? 0 : TIMED_VARIATION * size;

	return MAX(size * (double)NS_PER_MS, guess * guess);
}

/*
 * The variance of a sum is the sum of the squares of its samples' sizes. Light samples would make
 * the mean size understate that, and time that was not sampled is as uncertain as the samples
 * beside it.
 */
static double sampling_variance(const struct profile_event *event, const struct profile_event *side,
				const struct weight *sum)
{
	const double size = size_of(event, sum);

	if (profile_traits(event)->is_heap)
		return heap_variance(side, sum);
	if (change_is_exact(event))
		return 0;
	if (!sum->samples)
		return side->has_not_sampled ? size * change_sample_size(event, side) : 0;

	const double mean = size / (double)sum->samples;

	if (event->unit == UNIT_MICROSECONDS)
		return MIN(size * mean, timing_variance(event, size));
	return size * MAX(mean, side->nominal_period ? change_sample_size(event, side) : 0);
}

/* What makes one run of the event out of a weight that has this total. */
static double scale_of(const struct profile_event *event, const struct weight *total)
{
	const double size = size_of(event, total);

	return size > 0 ? size_of(event, &event->total) / run_count(event) / size : 1;
}

static double variance_of_mean(const struct profile_event *event, const struct profile_event *side,
			       const struct weight *sum, bool relative)
{
	const double scale = relative ? scale_of(event, &side->total) : 1 / run_count(side);

	return scale * scale * sampling_variance(event, side, sum);
}

static struct change compare_series(const struct profile_event *event, bool relative,
				    const struct series *base, const struct series *now)
{
	const double freedom = freedom_of(event), growth = now->mean - base->mean;
	double variance = variance_of_mean(event, event->base, &base->sum, relative) +
			  variance_of_mean(event, event, &now->sum, relative);
	struct change change = {
		.base = base->mean, .now = now->mean, .base_sum = base->sum, .now_sum = now->sum
	};

	if (freedom > 0) {
		const double spread = (base->squares + now->squares) / freedom *
				      (1 / run_count(event->base) + 1 / run_count(event));

		variance = MAX(spread, (PRIOR_FREEDOM * variance + freedom * spread) /
					       (PRIOR_FREEDOM + freedom));
	}
	change.standard_error = sqrt(variance);
	change.noise = change_critical_value(event, CHANGE_DEVIATIONS) * change.standard_error;
	if (fabs(growth) <= ROUNDING_ERROR * change.base)
		change.base = change.now;
	else if (fabs(growth) > change.noise)
		change.verdict = growth > 0 ? VERDICT_SLOWER : VERDICT_FASTER;
	return change;
}

static struct weight sum_entries(const struct profile_event *side, size_t first, size_t count)
{
	struct weight sum = { 0 };

	for (size_t i = first; i < first + count; i++)
		weight_add(&sum, &side->entries.items[i].weight);
	return sum;
}

/* By Welford's method. A thing that is first seen in a later run weighed nothing before. */
static void measure_side(series_list *all, const struct profile_event *event,
			 const struct profile_event *side, bool relative, change_weigher *weigh,
			 void *context)
{
	CLEANUP(vector_fini) weight_list weights = { 0 };
	double number = 0;

	vector_for_each(run, &side->runs) {
		const struct weight total = sum_entries(side, run->first_entry, run->entry_count);
		const double scale = relative ? scale_of(event, &total) : 1;

		number++;
		weights.count = 0;
		weigh(context, side, run->first_entry, run->entry_count, &weights);
		vector_extend_to(all, weights.count);
		vector_extend_to(&weights, all->count);
		for (size_t i = 0; i < all->count; i++) {
			struct series *series = &all->items[i];
			const double size = size_of(event, &weights.items[i]) * scale;
			const double distance = size - series->mean;

			weight_add(&series->sum, &weights.items[i]);
			series->mean += distance / number;
			series->squares += distance * (size - series->mean);
		}
	}
}

void change_measure_each(change_list *changes, const struct profile_event *event, bool relative,
			 change_weigher *weigh, void *context)
{
	CLEANUP(vector_fini) series_list base = { 0 };
	CLEANUP(vector_fini) series_list now = { 0 };

	measure_side(&now, event, event, relative, weigh, context);
	measure_side(&base, event, event->base, relative, weigh, context);
	vector_extend_to(&now, base.count);
	vector_extend_to(&base, now.count);
	changes->count = 0;
	for (size_t i = 0; i < now.count; i++)
		vector_push(changes,
			    compare_series(event, relative, &base.items[i], &now.items[i]));
}

static void weigh_total(void *context, const struct profile_event *side, size_t first, size_t count,
			weight_list *weights)
{
	(void)context;
	vector_push(weights, sum_entries(side, first, count));
}

struct change change_of_total(const struct profile_event *event, bool relative)
{
	CLEANUP(vector_fini) change_list changes = { 0 };

	change_measure_each(&changes, event, relative, weigh_total, NULL);
	return changes.count ? changes.items[0] : (struct change){ 0 };
}

struct compared_tree {
	const struct profile_event *event;
	const struct call_tree *tree;
};

static void weigh_nodes(void *context, const struct profile_event *side, size_t first, size_t count,
			weight_list *weights)
{
	const struct compared_tree *compared = context;
	const struct call_tree *tree = compared->tree;
	const size_t offset = side == compared->event ? 0 : compared->event->entries.count;

	vector_extend_to(weights, tree->nodes.count);
	for (size_t i = first; i < first + count; i++)
		if (tree->leaves.items[offset + i])
			weight_add(&weights->items[tree->leaves.items[offset + i]],
				   &side->entries.items[i].weight);
	for (node_id id = (node_id)tree->nodes.count - 1; id; id--)
		weight_add(&weights->items[call_tree_node(tree, id)->parent], &weights->items[id]);
}

void change_of_nodes(change_list *changes, const struct profile_event *event, bool relative,
		     const struct call_tree *tree)
{
	change_measure_each(changes, event, relative, weigh_nodes,
			    &(struct compared_tree){ .event = event, .tree = tree });
	vector_extend_to(changes, tree->nodes.count);
}

double change_ratio(const struct change *change)
{
	if (change->base > 0)
		return change->now / change->base;
	return change->now > 0 ? INFINITY : 1;
}

const char *change_verdict_name(const struct profile_event *event, const struct change *change)
{
	const bool is_count = change_is_exact(event);

	if (change->verdict == VERDICT_SLOWER)
		return is_count || profile_traits(event)->is_heap ? "more" : "slower";
	if (change->verdict == VERDICT_FASTER)
		return event->unit == UNIT_BYTES		? "less"
		       : is_count || event->unit == UNIT_BLOCKS ? "fewer"
								: "faster";
	return is_count && change->base == change->now ? "same" : "noise";
}

struct change_text change_format_amount(const struct profile_event *event, double amount)
{
	const uint64_t whole = amount < (double)UINT64_MAX ? (uint64_t)round(amount) : UINT64_MAX;
	struct change_text result;

	if (change_is_time(event))
		snprintf(result.text, sizeof result.text, "%s", number_format_duration(whole).text);
	else
		snprintf(result.text, sizeof result.text, "%" PRIu64, whole);
	return result;
}

struct change_text change_format_ratio(const struct change *change)
{
	const double ratio = change_ratio(change);
	struct change_text result;

	if (ratio == 0 || isinf(ratio))
		snprintf(result.text, sizeof result.text, "%s", ratio == 0 ? "gone" : "new");
	else
		snprintf(result.text, sizeof result.text, "%+.1f%%", 100 * (ratio - 1));
	return result;
}
