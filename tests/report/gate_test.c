/* How often the gate is right, over simulated runs of a program on a machine whose speed varies. */
#include "tests/support/unit.h"

#include "image/files/search.h"
#include "report/views/gate.h"

#include <math.h>

enum {
	TRIAL_COUNT = 300,
	ONE_IN_TWENTY = TRIAL_COUNT / 20,
	EVERY_FUNCTION = 0,
};

struct scenario {
	uint32_t functions;
	bool is_flat; /* all functions weigh the same, or else they follow Zipf's law */
	uint32_t runs;
	double samples;	  /* in one run of the base */
	double variation; /* the standard deviation of a run's speed, as a fraction */
	double growth;	  /* as a fraction of the base's total */
	function_id grower;
	double limit;
};

struct outcomes {
	unsigned passed;
	unsigned failed;
	unsigned undecided;
};

/* What the manual advises: runs of a second, which vary by 2%. */
static const struct scenario advised = {
	.functions = 40,
	.runs = GATE_ADVISED_RUNS,
	.samples = 1000,
	.variation = 0.02,
	.limit = 3,
};

/* By Box and Muller. */
static double random_normal(uint64_t *seed)
{
	const double u = (random_below(seed, UINT32_MAX) + 0.5) / UINT32_MAX;

	return sqrt(-2 * log(u)) * cos(2 * M_PI * random_below(seed, UINT32_MAX) / UINT32_MAX);
}

static double rank_weight(const struct scenario *scenario, function_id id)
{
	return scenario->is_flat ? 1 : 1.0 / id;
}

/* A timer takes as many samples as the run lasts, and chance decides only where they fall. */
static void add_run(struct profile_event *event, const struct scenario *scenario, double growth,
		    uint64_t *seed)
{
	const double samples = scenario->samples * (1 + scenario->variation * random_normal(seed));
	AUTO_FREE double *counts = xcalloc(scenario->functions + 1, sizeof *counts);
	double ranks = 0, drawn = 0, carry = 0;

	for (function_id id = 1; id <= scenario->functions; id++)
		ranks += rank_weight(scenario, id);
	for (function_id id = 1; id <= scenario->functions; id++) {
		double mean = samples * rank_weight(scenario, id) / ranks;

		if (scenario->grower == EVERY_FUNCTION)
			mean *= 1 + growth;
		else if (scenario->grower == id)
			mean += samples * growth;
		counts[id] = fmax(mean + sqrt(mean) * random_normal(seed), 0);
		drawn += counts[id];
	}
	vector_push(&event->runs, (struct run){ .first_entry = event->entries.count,
						.entry_count = scenario->functions });
	for (function_id id = 1; id <= scenario->functions; id++) {
		carry += counts[id] * samples * (1 + growth) / drawn;

		const struct weight weight = { .samples = (uint64_t)carry,
					       .value = (uint64_t)carry * NS_PER_MS };

		carry -= (double)weight.samples;
		vector_push(&event->entries, (struct entry){ .weight = weight, .path = id });
		weight_add(&event->total, &weight);
	}
}

static struct profile *simulate(const struct scenario *scenario, uint64_t *seed)
{
	static const struct search search;
	struct profile *profile = profile_new(&search);
	const struct profile_event event = { .name = "cpu-clock", .mean_period = NS_PER_MS };

	vector_push(&profile->threads, (struct thread){ .comm = "", .host = "", .cgroup = "" });
	for (uint32_t id = 0; id <= scenario->functions; id++) {
		vector_push(&profile->functions, (struct function){ .name = "f", .library = "" });
		vector_push(&profile->locations, (struct location){ .function = id });
		vector_push(&profile->paths, (struct path){ .location = id });
	}
	vector_push(&profile->events, event);
	vector_push(&profile->base_events, event);
	profile->events.items->base = profile->base_events.items;
	for (uint32_t run = 0; run < scenario->runs; run++) {
		add_run(profile->base_events.items, scenario, 0, seed);
		add_run(profile->events.items, scenario, scenario->growth, seed);
	}
	return profile;
}

static struct outcomes try_gate(struct scenario scenario)
{
	const struct diff_options options = {
		.rows = &(struct row_options){ .children = CHOICE_NO },
		.filter = &(struct filter_options){ .relative = false },
		.fail_above = scenario.limit
	};
	struct outcomes outcomes = { 0 };
	uint64_t seed = 1;

	for (unsigned trial = 0; trial < TRIAL_COUNT; trial++) {
		CLEANUP(profile_freep) struct profile *profile = simulate(&scenario, &seed);
		struct error error;
		const enum gate_outcome outcome = gate_judge(profile, &options, &error);

		outcomes.passed += outcome == GATE_PASSED;
		outcomes.failed += outcome == GATE_FAILED;
		outcomes.undecided += outcome == GATE_UNDECIDED;
	}
	print_message("%u passed, %u failed, %u undecided\n", outcomes.passed, outcomes.failed,
		      outcomes.undecided);
	return outcomes;
}

TEST(the_advised_runs_let_an_unchanged_program_pass)
{
	assert_in_range(try_gate(advised).passed, TRIAL_COUNT - ONE_IN_TWENTY, TRIAL_COUNT);
}

TEST(the_advised_runs_catch_five_percent_anywhere)
{
	static const function_id growers[] = { EVERY_FUNCTION, 1, 40 };
	struct scenario scenario = advised;

	scenario.growth = 0.05;
	for (size_t i = 0; i < ARRAY_COUNT(growers); i++) {
		scenario.grower = growers[i];
		scenario.limit = 5;
		assert_in_range(try_gate(scenario).passed, 0, ONE_IN_TWENTY);
		scenario.limit = 3;
		assert_in_range(try_gate(scenario).failed, TRIAL_COUNT - ONE_IN_TWENTY,
				TRIAL_COUNT);
	}
}

TEST(too_few_runs_neither_pass_a_regression_nor_raise_alarms)
{
	struct scenario scenario = advised;

	scenario.limit = 5;
	for (scenario.runs = 1; scenario.runs <= 3; scenario.runs++) {
		scenario.growth = 0.05;
		assert_in_range(try_gate(scenario).passed, 0, ONE_IN_TWENTY);
		scenario.growth = 0;
		assert_in_range(try_gate(scenario).failed, 0, ONE_IN_TWENTY);
	}
}

TEST(a_noisy_machine_neither_passes_a_regression_nor_raises_alarms)
{
	struct scenario scenario = advised;

	scenario.variation = 0.1;
	scenario.limit = 5;
	assert_in_range(try_gate(scenario).failed, 0, ONE_IN_TWENTY);
	scenario.growth = 0.05;
	assert_in_range(try_gate(scenario).passed, 0, ONE_IN_TWENTY);
}

/* At three deviations each, one of these functions would fail in a third of the trials. */
TEST(many_functions_raise_no_more_alarms_than_few)
{
	const struct scenario scenario = {
		.functions = 300, .is_flat = true, .runs = 1, .samples = 30000, .limit = 0.01
	};

	assert_in_range(try_gate(scenario).failed, 0, ONE_IN_TWENTY);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_advised_runs_let_an_unchanged_program_pass),
		cmocka_unit_test(the_advised_runs_catch_five_percent_anywhere),
		cmocka_unit_test(too_few_runs_neither_pass_a_regression_nor_raise_alarms),
		cmocka_unit_test(a_noisy_machine_neither_passes_a_regression_nor_raises_alarms),
		cmocka_unit_test(many_functions_raise_no_more_alarms_than_few),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
