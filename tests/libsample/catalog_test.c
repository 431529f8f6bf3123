/* Equal stacks get equal ids, whether or not one directly follows its callers. */
#include "tests/support/unit.h"

#include "libsample/catalog.h"

enum {
	FRAME_COUNT = 3,
	PUSH_COUNT = 5000,
};

static void each_stack_is_kept_once(void **state)
{
	static stack_id known[PUSH_COUNT + 1][FRAME_COUNT];
	CLEANUP(catalog_fini) struct catalog catalog;
	uint64_t seed = 1;

	(void)state;
	catalog_init(&catalog);
	for (size_t i = 0; i < PUSH_COUNT; i++) {
		const stack_id count = (stack_id)catalog.stacks.count;
		const stack_id callers = i % 3 ? random_below(&seed, count) : count - 1;
		const frame_id frame = random_below(&seed, FRAME_COUNT);

		if (!known[callers][frame])
			known[callers][frame] = count;
		assert_int_equal(catalog_push_frame(&catalog, callers, frame),
				 known[callers][frame]);
		assert_int_equal(catalog_stack(&catalog, known[callers][frame])->callers, callers);
		assert_int_equal(catalog_stack(&catalog, known[callers][frame])->frame, frame);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(each_stack_is_kept_once) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
