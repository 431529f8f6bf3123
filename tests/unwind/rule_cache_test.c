/* Whatever the cache has seen before, it gives the entry that a look in the tables would. */
#include "tests/support/unit.h"

#include "unwind/rules/cache.h"

#include <dlfcn.h>
#include <unistd.h>

enum {
	WINDOW_COUNT = 150,
	WINDOW_SIZE = 2048,
	POINTS_PER_WINDOW = 400, /* in all, enough to fill the cache twice */
};

static void assert_same_entry(struct rule_cache *cached, struct rule_cache *fresh,
			      const struct code_point *point)
{
	const struct rule_entry *ours = rule_cache_get(cached, point);

	memset(fresh->ranges, 0, sizeof fresh->ranges);

	const struct rule_entry *theirs = rule_cache_get(fresh, point);
	struct rule our_rule = { 0 }, their_rule = { 0 };

	rule_cache_rule(cached, ours->rule, &our_rule);
	rule_cache_rule(fresh, theirs->rule, &their_rule);
	assert_memory_equal(&our_rule, &their_rule, sizeof our_rule);
	assert_int_equal(ours->offset, point->offset);
	assert_int_equal(ours->shape, theirs->shape);
	assert_int_equal(ours->flags, theirs->flags);
	assert_ptr_equal(rule_cache_get(cached, point), ours);
}

TEST(points_all_over_the_c_library_get_their_own_rules)
{
	CLEANUP(catalog_fini) struct catalog catalog;
	struct rule_cache cached, fresh;
	uint64_t seed = 1;
	Dl_info library;

	if (!dladdr(dlsym(RTLD_DEFAULT, "gnu_get_libc_version"), &library))
		skip();
	catalog_init(&catalog);

	struct image_store *images = image_store_new_live(&catalog);
	struct mapping mapping = { .path = library.dli_fname };

	setenv("CGPROF_CACHE", "/dev/null", true);
	image_store_identify(images, (uint32_t)getpid(), &mapping);

	const struct elf_file *file = binary_file(image_store_binary(images, mapping.image));
	const struct elf_section *text = elf_file_section(file, ".text");
	const struct arch *arch = arch_by_id(file->arch);

	rule_cache_init(&cached, images);
	rule_cache_init(&fresh, images);
	for (unsigned window = 0; window < WINDOW_COUNT; window++) {
		const uint64_t start =
			text->offset + random_below(&seed, (uint32_t)text->size - WINDOW_SIZE);

		for (unsigned i = 0; i < POINTS_PER_WINDOW; i++)
			assert_same_entry(
				&cached, &fresh,
				&(struct code_point){ arch, mapping.image,
						      start + random_below(&seed, WINDOW_SIZE),
						      .is_return = random_below(&seed, 2) });
	}
	assert_true(fresh.misses > fresh.count);
	if (!arch->correct_rule)
		assert_true(cached.misses < fresh.misses / 4 * 3);
	rule_cache_fini(&cached);
	rule_cache_fini(&fresh);
	image_store_free(images);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(points_all_over_the_c_library_get_their_own_rules),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
