#include "record/stat/print.h"
#include "tests/support/unit.h"

#define HARDWARE(text, what)                                                                       \
	{                                                                                          \
		.name = (text), .unit = "", .scale = 1, .attr.config = PERF_COUNT_HW_##what        \
	}

static struct stat_event events[] = {
	{ .name = "task-clock",
	  .unit = "msec",
	  .scale = 1e-6,
	  .attr = { .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_TASK_CLOCK } },
	HARDWARE("cycles", CPU_CYCLES),
	HARDWARE("instructions", INSTRUCTIONS),
	HARDWARE("branches", BRANCH_INSTRUCTIONS),
	HARDWARE("branch-misses", BRANCH_MISSES),
	HARDWARE("cache-misses", CACHE_MISSES),
	{ .name = "instructions:u",
	  .unit = "",
	  .scale = 1,
	  .attr = { .config = PERF_COUNT_HW_INSTRUCTIONS, .exclude_kernel = 1 } },
};

static const struct count counts[ARRAY_COUNT(events)] = {
	{ 2000000, 2000000, 2000000 }, { 3000000, 2000000, 1000000 }, { 2250000, 2000000, 500000 },
	{ 1000000, 2000000, 2000000 }, { 12500, 2000000, 2000000 },   { 0, 2000000, 0 },
	{ 4000, 2000000, 2000000 },
};

static char *print_counts(const char *separator, bool scale)
{
	const struct stat_options options = { .target.kind = TARGET_SYSTEM,
					      .separator = separator };
	const struct counters counters = { .events = { events, ARRAY_COUNT(events) } };
	struct tally tallies[ARRAY_COUNT(events)] = { 0 };
	struct stat_results results = { .tallies = tallies };
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	for (size_t i = 0; i < ARRAY_COUNT(events); i++)
		tally_add(&tallies[i], &counts[i], scale);
	mean_add(&results.elapsed_ns, 4000000);
	stat_print_totals(out, &options, &counters, &results);
	fclose(out);
	return text;
}

TEST(shared_counters_are_scaled_and_figures_pair_only_events_of_the_same_code)
{
	AUTO_FREE char *text = print_counts(",", true);

	assert_string_equal(text, "2.00,msec,task-clock,2000000,100.00,0.500,CPUs utilized\n"
				  "6000000,,cycles,1000000,50.00,3.000,GHz\n"
				  "9000000,,instructions,500000,25.00,1.50,insn per cycle\n"
				  "1000000,,branches,2000000,100.00,500.000,M/sec\n"
				  "12500,,branch-misses,2000000,100.00,1.25,of all branches\n"
				  "<not counted>,,cache-misses,0,0.00,,\n"
				  "4000,,instructions:u,2000000,100.00,2.000,M/sec\n");
}

TEST(people_see_the_share_of_the_time_that_was_counted)
{
	AUTO_FREE char *text = print_counts(NULL, false);

	assert_non_null(strstr(text, "   3000000      cycles                           #    1.500 "
				     "GHz                      (50.00%)\n"));
	assert_non_null(strstr(text, " #    1.25% of all branches"));
}

TEST(the_spread_is_the_standard_error_of_the_mean)
{
	struct mean mean = { 0 };

	for (int value = 8; value <= 12; value += 4)
		mean_add(&mean, 1e15 + value);
	assert_true(mean.value == 1e15 + 10);
	assert_true(mean_error(&mean) == 2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(
			shared_counters_are_scaled_and_figures_pair_only_events_of_the_same_code),
		cmocka_unit_test(people_see_the_share_of_the_time_that_was_counted),
		cmocka_unit_test(the_spread_is_the_standard_error_of_the_mean),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
