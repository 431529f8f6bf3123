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
	CODE = 0x400000,
	OLD_CALL = CODE + 0x100,
	NEW_CALL = CODE + 0x200,
	RETURN_SLOT = PAGE - 8, /* in the stack */
};

struct family {
	struct births births;
	struct process process;
	struct thread child;
	uint8_t stack[STACK_SIZE];
};

static void family_init(struct family *family)
{
	const struct thread parent = { .stitch.serial = 1, .root_sp = PARENT_SP + STACK_SIZE };
	const struct user_state state = { .dump_address = PARENT_SP,
					  .dump = family->stack,
					  .dump_size = STACK_SIZE,
					  .dump_asked = 2 * STACK_SIZE };
	uint64_t seed = 1;

	*family = (struct family){
		.births.wanted_until = UINT64_MAX,
		.process.space = space_new(),
		.child = { .process = &family->process, .stitch.serial = 2, .forked_at = FORK_TIME }
	};
	space_map(&family->process.space, (struct region){ CODE, CODE + PAGE, .image = 1 });
	for (size_t i = 0; i < STACK_SIZE; i++)
		family->stack[i] = (uint8_t)random_below(&seed, 256);
	memcpy(family->stack + RETURN_SLOT, &(uint64_t){ htole64(OLD_CALL) }, 8);
	births_note_fork(&family->births, &parent, &family->child,
			 &(struct event){ EVENT_FORK, FORK_TIME, .parent_state = &state });
}

static void family_fini(struct family *family)
{
	births_fini(&family->births);
	space_release(family->process.space);
}

/* The return address that a walk would find in the slot, or 0 if the dump is not continued. */
static uint64_t caller_found(struct family *family, uint64_t end, uint64_t missing, uint64_t time,
			     uint64_t in_chain)
{
	const struct user_state user = { .arch = ARCH_ARM64,
					 .dump_address = PARENT_SP,
					 .dump = family->stack,
					 .dump_size = (uint32_t)(end - PARENT_SP),
					 .dump_asked = 2 * STACK_SIZE };
	const struct sample sample = { .user = &user, .user_chain = { &in_chain, 1 } };
	struct stack_view whole;

	if (!births_complete(&family->births, &family->child, &sample, missing, time, &whole))
		return 0;
	assert_int_equal(whole.address, PARENT_SP);
	assert_int_equal(whole.size, STACK_SIZE);
	assert_memory_equal(whole.bytes + PAGE, family->stack + PAGE, STACK_SIZE - PAGE);
	return stack_view_word(&whole, PARENT_SP + RETURN_SLOT, 8);
}

static bool completes(struct family *family, uint64_t end, uint64_t missing, uint64_t time)
{
	return caller_found(family, end, missing, time, OLD_CALL) == OLD_CALL;
}

TEST(only_the_page_that_stopped_a_dump_is_known_to_be_unused)
{
	CLEANUP(family_fini) struct family family;

	family_init(&family);
	assert_true(completes(&family, PARENT_SP, PARENT_SP + 8, FORK_TIME));
	assert_true(completes(&family, UNUSED_PAGE, UNUSED_PAGE + 8, FORK_TIME));
	assert_true(completes(&family, UNUSED_PAGE - LOST, UNUSED_PAGE + 8, FORK_TIME));
	assert_false(completes(&family, UNUSED_PAGE, UNUSED_PAGE + PAGE, FORK_TIME));
	assert_false(
		completes(&family, UNUSED_PAGE, UNUSED_PAGE + 8, FORK_TIME + 2 * NS_PER_SECOND));
}

TEST(a_call_in_a_block_that_the_kernel_lost_needs_the_chain_to_agree)
{
	CLEANUP(family_fini) struct family family;

	family_init(&family);
	assert_true(completes(&family, UNUSED_PAGE - LOST, UNUSED_PAGE - 8, FORK_TIME));
	assert_int_equal(
		caller_found(&family, UNUSED_PAGE - LOST, UNUSED_PAGE - 8, FORK_TIME, NEW_CALL),
		UINT64_MAX);
}

TEST(a_child_that_forks_has_unreadable_pages_that_it_did_use)
{
	CLEANUP(family_fini) struct family family;

	family_init(&family);
	births_note_fork(&family.births, &family.child, &(struct thread){ .stitch.serial = 3 },
			 &(struct event){ EVENT_FORK, FORK_TIME });
	assert_false(completes(&family, UNUSED_PAGE, UNUSED_PAGE + 8, FORK_TIME));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_the_page_that_stopped_a_dump_is_known_to_be_unused),
		cmocka_unit_test(a_call_in_a_block_that_the_kernel_lost_needs_the_chain_to_agree),
		cmocka_unit_test(a_child_that_forks_has_unreadable_pages_that_it_did_use),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
