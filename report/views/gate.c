#include "report/views/gate.h"

#include "base/number.h"
#include "report/profile/comparison.h"
#include "report/profile/facts.h"

#include <math.h>

/* The most often that chance alone may fail a profile, over all its rows. */
#define FALSE_ALARM_RATE 0.025

/* Growth as large as the limit passes about one time in fifty. */
#define MARGIN_DEVIATIONS 2.05

/* The index that stands for the total among those of rows. */
#define TOTAL SIZE_MAX

struct gate {
	const struct profile *profile;
	const struct profile_event *event;
	struct comparison comparison;
	double limit_percent;
	double limit;  /* as an amount */
	double alarm;  /* in standard errors: growth that is real */
	double margin; /* in standard errors: growth that may be hidden */
	struct buffer name;
};

/* What decided an outcome: a row, or TOTAL. */
struct finding {
	enum gate_outcome outcome;
	size_t index;
};

static void gate_fini(struct gate *gate)
{
	comparison_fini(&gate->comparison);
	buffer_fini(&gate->name);
}

static bool check_side(const struct profile_event *side, const struct profile_facts *facts,
		       const char *name, struct error *error)
{
	if (facts->partly_read) {
		error_set(error, "a file of the %s is cut short or damaged", name);
		return error_remedy(error, "record it again");
	}
	if (side->missing_run) {
		error_set(error, "%s has no samples of '%s'", side->missing_run, side->name);
		return error_remedy(error, "report it alone to see why, and record all runs alike");
	}
	/* A heap that holds nothing has been measured. */
	if (!side->total.value && !(profile_traits(side)->is_heap && facts->samples_read)) {
		error_set(error, "the %s has no samples %s", name,
			  facts->samples_read ? "that pass the filters" : "to compare");
		return error_remedy(error, "report it alone to see what it has");
	}
	return true;
}

static bool check_inputs(const struct profile *profile, struct error *error)
{
	const struct profile_event *event = &profile->events.items[0];

	if (profile->has_unmatched_filter) {
		error_set(error, "a name in a filter matches nothing");
		return error_remedy(error, "correct it, or leave it out");
	}
	if (profile->has_unequal_runs) {
		error_set(error, "the files of one side each add up more recordings");
		return error_remedy(error, "pack each run into a file of its own, or add --sum if "
					   "each side is one run");
	}
	return check_side(event, &profile->facts, "profile", error) &&
	       check_side(event->base, &profile->base_facts, "base", error);
}

/* The most that a side lost of one run. A wait or a timed call can be of any length. */
static double lost_amount(const struct profile_event *event, const struct profile_event *side,
			  const struct profile_facts *facts)
{
	if (!facts_have_loss(facts))
		return 0;
	if (facts->lost_uncounted || !profile_traits(event)->is_periodic)
		return INFINITY;
	return (double)(facts_lost(facts) + facts->lost[LOSS_THROTTLED]) *
	       change_sample_size(event, side) / (double)side->runs.count;
}

static const struct change *change_at(const struct gate *gate, size_t index)
{
	return index == TOTAL ? &gate->comparison.total
			      : &comparison_changes(&gate->comparison)->items[index];
}

static double growth_of(const struct change *change)
{
	return change->now - change->base;
}

/* By Bonferroni's rule. Only what is as large as the limit can have grown by that much. */
static double alarm_deviations(const struct gate *gate)
{
	double deviations = CHANGE_DEVIATIONS, candidates = 1;

	vector_for_each(change, comparison_changes(&gate->comparison))
		candidates += change->now > gate->limit;
	while (candidates * erfc(deviations / M_SQRT2) / 2 > FALSE_ALARM_RATE)
		deviations += 0.01;
	return deviations;
}

/* All that was lost may have been this one's. */
static enum gate_outcome judge_change(const struct gate *gate, const struct change *change,
				      double lost)
{
	const double growth = growth_of(change);

	if (growth - lost > MAX(gate->limit, gate->alarm * change->standard_error))
		return GATE_FAILED;
	if (growth + lost + gate->margin * change->standard_error <= gate->limit)
		return GATE_PASSED;
	return GATE_UNDECIDED;
}

/*
 * How many times the samples would decide it. Growth within noise is taken to be none. Two
 * deviations beyond the margin make it likely that the next attempt is the last.
 */
static double shortfall_of(const struct gate *gate, const struct change *change)
{
	const double growth = change->verdict == VERDICT_SLOWER ? growth_of(change) : 0;
	const double gap = MAX(fabs(gate->limit - growth), gate->limit / 10);
	const double root = (gate->margin + 2) * change->standard_error / gap;

	return MAX(root * root, 2);
}

static double own_growth(const struct gate *gate, size_t index)
{
	return growth_of(&gate->comparison.selves.items[index]);
}

/* Of rows that fail, the one to name is the one that grew itself, and not its callers. */
static bool is_worse(const struct gate *gate, struct finding a, struct finding b)
{
	if (a.outcome != b.outcome)
		return a.outcome == GATE_FAILED || b.outcome == GATE_PASSED;
	if (a.outcome == GATE_FAILED)
		return a.index != TOTAL && own_growth(gate, a.index) > own_growth(gate, b.index);
	return a.outcome == GATE_UNDECIDED && shortfall_of(gate, change_at(gate, a.index)) >
						      shortfall_of(gate, change_at(gate, b.index));
}

static struct finding find_worst(const struct gate *gate, double lost)
{
	const size_t count = comparison_changes(&gate->comparison)->count;
	struct finding worst = { .outcome = GATE_PASSED };

	/* Shares have no total that could grow. */
	for (size_t i = 0; i < count + !gate->comparison.relative; i++) {
		const size_t index = i < count ? i : TOTAL;
		const struct finding finding = {
			.outcome = judge_change(gate, change_at(gate, index), lost),
			.index = index,
		};

		if (is_worse(gate, finding, worst))
			worst = finding;
	}
	return worst;
}

static void append_row(struct gate *gate, size_t index)
{
	const struct rows *rows = &gate->comparison.rows;

	for (size_t i = 0; i < rows->key_count; i++) {
		buffer_append_text(&gate->name, i ? " " : "");
		rows_append_field(&gate->name, rows, &rows->all.items[index], rows->keys[i], false);
	}
}

static const char *name_of(struct gate *gate, size_t index)
{
	const double total_growth = growth_of(&gate->comparison.total);
	size_t most = 0;

	if (index != TOTAL) {
		append_row(gate, index);
		return buffer_text(&gate->name);
	}
	buffer_append_text(&gate->name, "the total");
	for (size_t i = 0; i < gate->comparison.selves.count; i++)
		if (own_growth(gate, i) > own_growth(gate, most))
			most = i;
	if (total_growth > gate->limit && own_growth(gate, most) > total_growth / 2) {
		buffer_append_text(&gate->name, ", mostly in ");
		append_row(gate, most);
		buffer_append_text(&gate->name, ",");
	}
	return buffer_text(&gate->name);
}

static struct number_text format_about(double count)
{
	const double step = pow(10, MAX(floor(log10(count)) - 1, 0));

	return number_format_count((uint64_t)MIN(ceil(count / step) * step, (double)INT64_MAX));
}

static double harmonic_mean(double a, double b)
{
	return a + b > 0 ? 2 * a * b / (a + b) : 0;
}

static bool advise(const struct gate *gate, const struct change *change, struct error *error)
{
	const struct profile_event *event = gate->event, *base = event->base;

	if (gate->limit <= 0)
		return error_remedy(error,
				    "no number of samples rules out all growth, so give a limit "
				    "above 0");

	const double factor = shortfall_of(gate, change);
	const double runs = harmonic_mean((double)event->runs.count, (double)base->runs.count);
	const double samples =
		harmonic_mean((double)event->total.samples, (double)base->total.samples);

	if (change_has_spread(event))
		return error_remedy(error, "it needs about %s runs on each side, or a higher limit",
				    format_about(factor * runs).text);
	if (!profile_traits(event)->is_periodic)
		return error_remedy(error,
				    "it needs about %d runs on each side, to see their spread",
				    GATE_ADVISED_RUNS);
	return error_remedy(
		error, "it needs about %s samples on each side, or %s runs, or a higher limit",
		format_about(MAX(factor * samples, 1)).text,
		format_about(MAX(change_runs_like_samples(factor), GATE_ADVISED_RUNS)).text);
}

static void explain(struct gate *gate, struct finding finding, struct error *error)
{
	const struct change *change = change_at(gate, finding.index);
	const double growth = comparison_percent(&gate->comparison, growth_of(change));

	if (finding.outcome == GATE_FAILED) {
		error_set(error,
			  "%s grew by %.2f%% of the base's total, and --fail-above allows %g%%",
			  name_of(gate, finding.index), growth, gate->limit_percent);
		return;
	}
	error_set(error, "%s changed by %+.2f%%, give or take %.2f%%, and the limit is %g%%",
		  name_of(gate, finding.index), growth,
		  comparison_percent(&gate->comparison,
				     growth_of(change) > gate->limit
					     ? gate->alarm * change->standard_error
					     : gate->margin * change->standard_error),
		  gate->limit_percent);
	advise(gate, change, error);
}

static void explain_loss(const struct profile *profile, struct error *error)
{
	const bool in_base = !facts_have_loss(&profile->facts);
	const struct profile_facts *facts = in_base ? &profile->base_facts : &profile->facts;
	enum loss_cause cause = 0;

	while (!facts->lost[cause] && !(facts->lost_uncounted & 1u << cause))
		cause++;
	error_set(error, "in the %s, %s %s, which could change the outcome",
		  in_base ? "base" : "profile",
		  facts->lost[cause] ? number_format_count(facts->lost[cause]).text : "some",
		  loss_texts[cause].cause);
	error_remedy(error, "%s", facts_loss_remedy(profile, cause));
}

static enum gate_outcome decide(struct gate *gate, struct error *error)
{
	const struct profile *profile = gate->profile;
	const struct profile_event *event = gate->event;
	const double lost = lost_amount(event, event, &profile->facts) +
			    lost_amount(event, event->base, &profile->base_facts);

	if (gate->comparison.relative && gate->comparison.rows.all.count < 2) {
		error_set(error, "there is one row, whose share is always 100%%");
		error_remedy(error, "leave out --percentage relative, or the filter");
		return GATE_UNDECIDED;
	}
	gate->limit = gate->limit_percent * gate->comparison.total.base / 100;
	gate->alarm = change_critical_value(event, alarm_deviations(gate));
	gate->margin = change_critical_value(event, MARGIN_DEVIATIONS);

	const struct finding worst = find_worst(gate, lost);

	if (worst.outcome == GATE_UNDECIDED &&
	    (lost >= gate->limit / 2 ? lost > 0 : find_worst(gate, 0).outcome != GATE_UNDECIDED))
		explain_loss(profile, error);
	else if (worst.outcome != GATE_PASSED)
		explain(gate, worst, error);
	return worst.outcome;
}

enum gate_outcome gate_judge(const struct profile *profile, const struct diff_options *options,
			     struct error *error)
{
	CLEANUP(gate_fini)
	struct gate gate = {
		.profile = profile,
		.event = &profile->events.items[0],
		.limit_percent = options->fail_above,
	};
	enum gate_outcome outcome = GATE_UNDECIDED;

	if (check_inputs(profile, error)) {
		comparison_init(&gate.comparison, profile, gate.event, options->rows,
				options->filter->relative);
		outcome = decide(&gate, error);
	}
	if (outcome == GATE_UNDECIDED)
		error_context(error, "--fail-above cannot judge");
	return outcome;
}
