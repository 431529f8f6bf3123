#include "record/probes/echoes.h"
#include "tests/support/unit.h"

static bool is_echo(struct echoes *echoes, uint32_t cpu, uint64_t loop_counter)
{
	struct user_state user = { 0 };
	const struct event hit = { EVENT_SAMPLE, .cpu = cpu, .task.tid = 1, .sample.user = &user };

	registers_set(&user.registers, 0, loop_counter);
	return echoes_is_echo(echoes, &hit);
}

TEST(the_same_state_on_another_cpu_is_an_echo)
{
	CLEANUP(echoes_fini) struct echoes echoes = { 0 };

	assert_false(is_echo(&echoes, 1, 10));
	assert_false(is_echo(&echoes, 1, 11));
	assert_true(is_echo(&echoes, 0, 11));
	assert_false(is_echo(&echoes, 1, 12));
	assert_false(is_echo(&echoes, 1, 12));
}

TEST(a_loop_that_changes_nothing_has_none)
{
	CLEANUP(echoes_fini) struct echoes echoes = { 0 };

	for (uint32_t i = 0; i < 5; i++)
		assert_false(is_echo(&echoes, i % 2, 10));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_same_state_on_another_cpu_is_an_echo),
		cmocka_unit_test(a_loop_that_changes_nothing_has_none),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
