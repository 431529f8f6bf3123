/* The file is less than a second behind, however long a sample took to reach the output. */
#include "base/clock.h"
#include "libsample/chunk.h"
#include "record/output/output.h"
#include "tests/support/unit.h"

#include <unistd.h>

enum {
	HELD_MS = 450,
	/* What is left of the second after that, and after the recorder's longest sleep. */
	LEFT_MS = 450,
	WRITE_PATIENCE_MS = 20000,
};

static void count_call(void *count, bool all)
{
	assert_false(all);
	++*(unsigned *)count;
}

static void assert_written_in_time(enum counter_kind kind, uint64_t time)
{
	CLEANUP(catalog_fini) struct catalog catalog;
	unsigned names_calls = 0;
	struct error error;

	catalog_init(&catalog);

	struct output *output =
		output_new(&(struct output_options){ "/dev/null", .names_wanted = count_call,
						     .context = &names_calls },
			   &catalog, &error);
	const struct counter counter = { catalog_intern_text(&catalog, "ticks"), kind };

	assert_non_null(output);
	assert_true(output_begin(output, &error));
	output_add(output, &(struct event){ EVENT_SAMPLE, time,
					    .sample = { catalog_intern_counter(&catalog, &counter),
							.count = 1 } });
	usleep(LEFT_MS * 1000);
	assert_int_equal(output_poll(output), OUTPUT_OPEN);
	assert_int_equal(names_calls, 1);
	for (int ms = 0; ms < WRITE_PATIENCE_MS && output_totals(output).bytes <= FILE_HEADER_SIZE;
	     ms++)
		usleep(1000);
	assert_true(output_totals(output).bytes > FILE_HEADER_SIZE);
	output_free(output);
}

TEST(a_sample_that_was_held_back_is_written_sooner)
{
	assert_written_in_time(COUNTER_SAMPLED, clock_now_ns() - HELD_MS * NS_PER_MS);
}

TEST(so_is_one_whose_time_is_on_another_clock)
{
	assert_written_in_time(COUNTER_SAMPLED, clock_now_ns() + 100 * NS_PER_SECOND);
}

TEST(and_so_is_a_sum_of_calls)
{
	assert_written_in_time(COUNTER_CALLS, clock_now_ns());
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_sample_that_was_held_back_is_written_sooner),
		cmocka_unit_test(so_is_one_whose_time_is_on_another_clock),
		cmocka_unit_test(and_so_is_a_sum_of_calls),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
