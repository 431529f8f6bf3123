#include "tests/support/unit.h"

#include "unwind/tasks/space.h"

enum {
	MODEL_SIZE = 200
};

TEST(a_mapping_replaces_what_it_overlaps)
{
	struct region model[MODEL_SIZE] = { 0 };
	struct space *space = space_new();
	uint64_t seed = 1;

	for (int round = 0; round < 500; round++) {
		const uint64_t start = random_below(&seed, MODEL_SIZE);
		const uint64_t length = random_below(&seed, 30);
		const struct region region = { start, MIN(start + length, MODEL_SIZE),
					       random_below(&seed, 1000),
					       1 + random_below(&seed, 3) };

		space_map(&space, region);
		for (uint64_t address = region.start; address < region.end; address++)
			model[address] = region;
		for (uint64_t address = 0; address < MODEL_SIZE; address++) {
			const struct region *found = space_find(space, address);

			assert_int_equal(found ? found->image : 0, model[address].image);
			if (found)
				assert_int_equal(region_offset(found, address),
						 region_offset(&model[address], address));
		}
	}
	space_release(space);
}

TEST(a_fork_does_not_see_later_mappings)
{
	struct space *parent = space_new();

	space_map(&parent, (struct region){ 10, 20, 0, 1 });

	struct space *child = space_share(parent);

	space_map(&parent, (struct region){ 10, 20, 0, 2 });
	assert_int_equal(space_find(child, 15)->image, 1);
	assert_int_equal(space_find(parent, 15)->image, 2);
	space_release(parent);
	space_release(child);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_mapping_replaces_what_it_overlaps),
		cmocka_unit_test(a_fork_does_not_see_later_mappings),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
