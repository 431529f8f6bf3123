/* Which short dumps of a forked child may be continued from its parent's stack. */
#include "tests/support/unit.h"

#include "unwind/births.h"

enum {
	PAGE = 4096,
	PARENT_SP = 0x10000,
	STACK_SIZE = 3 * PAGE,
	UNUSED_PAGE = PARENT_SP + PAGE,
	LOST = 48,
	FORK_TIME = 1000,
};

/* Each is a frame with a pc of its own, in an image that cannot be read. */
enum call {
	IN_FORK,
	IN_SPAWN,
	IN_MAIN,
	IN_OTHER,
};

struct family {
	struct catalog catalog;
	struct search search;
	struct image_store *images;
	struct steps steps;
	struct births births;
	struct thread child;
	uint8_t stack[STACK_SIZE];
};

static struct walk_frame frame_of(struct family *family, enum call call, uint64_t sp)
{
	return (struct walk_frame){ sp, catalog_intern_frame(&family->catalog,
							     &(struct frame){ 1 + call }) };
}

static void family_init(struct family *family)
{
	const struct user_state state = { .dump_address = PARENT_SP,
					  .dump = family->stack,
					  .dump_size = STACK_SIZE };
	uint64_t seed = 1;

	*family = (struct family){ .births = { &family->steps, .wanted_until = UINT64_MAX },
				   .child = { .stitch.serial = 2, .forked_at = FORK_TIME } };
	catalog_init(&family->catalog);
	family->images = image_store_new(&family->catalog, &family->search);
	steps_init(&family->steps, family->images);
	for (size_t i = 0; i < STACK_SIZE; i++)
		family->stack[i] = (uint8_t)random_below(&seed, 256);

	struct walk_frame frames[] = { frame_of(family, IN_FORK, PARENT_SP),
				       frame_of(family, IN_SPAWN, PARENT_SP + 16),
				       frame_of(family, IN_MAIN, UNUSED_PAGE - 16) };

	births_note_fork(&family->births, &(struct thread){ .stitch.serial = 1 }, &family->child,
			 &(struct event){ EVENT_FORK, FORK_TIME, .parent_state = &state },
			 &(struct walk){ .frames = { frames, ARRAY_COUNT(frames) } });
}

static void family_fini(struct family *family)
{
	births_fini(&family->births);
	steps_fini(&family->steps);
	image_store_free(family->images);
	catalog_fini(&family->catalog);
}

struct cut {
	uint64_t end; /* of the dump */
	uint64_t missing;
	enum call call; /* the last walked frame */
	uint64_t sp;
	uint64_t age_ns;
};

static bool completes(struct family *family, struct cut cut)
{
	const struct user_state user = { .arch = ARCH_ARM64,
					 .dump_address = PARENT_SP,
					 .dump = family->stack,
					 .dump_size = (uint32_t)(cut.end - PARENT_SP),
					 .dump_asked = 2 * STACK_SIZE };
	struct walk_frame last = frame_of(family, cut.call, cut.sp);
	const struct walk walk = { .frames = { &last, 1 }, .missing = cut.missing };
	struct stack_view whole;

	if (!births_complete(&family->births, &family->child, &user, &walk, FORK_TIME + cut.age_ns,
			     &whole))
		return false;
	assert_int_equal(whole.address, PARENT_SP);
	assert_int_equal(whole.size, STACK_SIZE);
	assert_memory_equal(whole.bytes, family->stack, STACK_SIZE);
	return true;
}

TEST(the_page_that_stopped_a_young_dump_is_unused)
{
	CLEANUP(family_fini) struct family family;

	family_init(&family);
	assert_true(completes(&family, (struct cut){ PARENT_SP, PARENT_SP + 8 }));
	assert_true(completes(&family, (struct cut){ UNUSED_PAGE, UNUSED_PAGE + 8 }));
	assert_true(completes(&family, (struct cut){ UNUSED_PAGE - LOST, UNUSED_PAGE + 8 }));
	assert_false(completes(&family, (struct cut){ UNUSED_PAGE, UNUSED_PAGE + 8,
						      .age_ns = 2 * NS_PER_SECOND }));
}

TEST(a_block_that_the_kernel_lost_serves_only_a_call_from_before_the_fork)
{
	CLEANUP(family_fini) struct family family;
	const uint64_t end = UNUSED_PAGE - LOST, sp = UNUSED_PAGE - 16;

	family_init(&family);
	assert_true(completes(&family, (struct cut){ end, sp + 8, IN_MAIN, sp }));
	assert_false(completes(&family, (struct cut){ end, sp + 8, IN_OTHER, sp }));
	assert_false(completes(&family, (struct cut){ end, sp + 8, IN_MAIN, sp - 16 }));
}

TEST(a_further_page_serves_only_a_child_that_is_still_in_fork)
{
	CLEANUP(family_fini) struct family family;

	family_init(&family);
	assert_true(completes(&family, (struct cut){ PARENT_SP, UNUSED_PAGE, IN_FORK, PARENT_SP }));
	assert_false(
		completes(&family, (struct cut){ PARENT_SP, UNUSED_PAGE, IN_OTHER, PARENT_SP }));
	assert_false(completes(&family,
			       (struct cut){ PARENT_SP, UNUSED_PAGE, IN_MAIN, UNUSED_PAGE - 16 }));
	assert_false(completes(
		&family, (struct cut){ UNUSED_PAGE, UNUSED_PAGE + PAGE, IN_FORK, PARENT_SP }));
}

TEST(a_child_that_forks_has_unreadable_pages_that_it_did_use)
{
	CLEANUP(family_fini) struct family family;

	family_init(&family);
	births_note_fork(&family.births, &family.child, &(struct thread){ .stitch.serial = 3 },
			 &(struct event){ EVENT_FORK, FORK_TIME }, NULL);
	assert_false(completes(&family, (struct cut){ UNUSED_PAGE, UNUSED_PAGE + 8 }));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_page_that_stopped_a_young_dump_is_unused),
		cmocka_unit_test(
			a_block_that_the_kernel_lost_serves_only_a_call_from_before_the_fork),
		cmocka_unit_test(a_further_page_serves_only_a_child_that_is_still_in_fork),
		cmocka_unit_test(a_child_that_forks_has_unreadable_pages_that_it_did_use),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
