#include "tests/support/unit.h"

#include "arch/arch.h"
#include "unwind/walk/scrub.h"

#define CODE UINT64_C(0x55500000)
#define CODE_END (CODE + 0x100000)
#define STACK UINT64_C(0x7ff00000)
#define HEAP UINT64_C(0x10203040)
#define TEXT UINT64_C(0x64726f7773736170)

struct trial {
	struct scrubber scrubber;
	struct user_state user;
	struct sample sample;
};

static void scrub(struct trial *trial)
{
	struct space *space = space_new();

	space_map(&space, (struct region){ .start = CODE, .end = CODE_END, .image = 1 });
	trial->sample.user = &trial->user;
	scrubber_scrub(&trial->scrubber, space, &trial->sample);
	space_release(space);
}

static struct user_state state_over(enum arch_id arch, const void *dump, size_t size)
{
	return (struct user_state){
		.arch = arch, .dump_address = STACK, .dump = dump, .dump_size = (uint32_t)size
	};
}

TEST(only_pointers_to_code_and_stack_stay_and_no_data_becomes_null)
{
	const uint64_t dump[] = { CODE,	    TEXT,	  0,  STACK + 4096, HEAP,
				  CODE_END, CODE_END + 1, 42, TEXT };
	const uint64_t clean[] = { CODE, 1, 0, STACK + 4096, 1, CODE_END, 1, 1, 0 };
	struct trial trial = { .user = state_over(ARCH_X86_64, dump, sizeof dump - 1) };

	registers_set(&trial.user.registers, 0, TEXT);
	registers_set(&trial.user.registers, 1, CODE + 5);
	registers_set(&trial.user.registers, arch_x86_64.pc, HEAP);
	scrub(&trial);
	assert_memory_equal(trial.sample.user->dump, clean, sizeof clean - 1);
	assert_int_equal(trial.sample.user->registers.value[0], SCRUBBED_WORD);
	assert_int_equal(trial.sample.user->registers.value[1], CODE + 5);
	assert_int_equal(trial.sample.user->registers.value[arch_x86_64.pc], HEAP);
	scrubber_fini(&trial.scrubber);
}

TEST(signed_return_addresses_stay_whatever_the_size_of_addresses)
{
	const uint64_t dump[] = { CODE | UINT64_C(0x2b) << 48, CODE | UINT64_C(0x5a5b) << 39 };
	struct trial trial = { .user = state_over(ARCH_ARM64, dump, sizeof dump) };

	scrub(&trial);
	assert_memory_equal(trial.sample.user->dump, dump, sizeof dump);
	scrubber_fini(&trial.scrubber);
}

TEST(thumb_return_addresses_stay)
{
	const uint32_t dump[] = { CODE + 3, HEAP, CODE_END + 1, STACK - 8 };
	const uint32_t clean[] = { CODE + 3, 1, CODE_END + 1, STACK - 8 };
	struct trial trial = { .user = state_over(ARCH_ARM, dump, sizeof dump) };

	scrub(&trial);
	assert_memory_equal(trial.sample.user->dump, clean, sizeof clean);
	scrubber_fini(&trial.scrubber);
}

TEST(an_unaligned_sp_loses_no_return_address)
{
	const uint32_t dump[] = { CODE, 0, HEAP, CODE + 9, 0, HEAP, HEAP };
	struct trial trial = { .user = state_over(ARCH_X86_64, dump, sizeof dump) };
	const uint32_t clean[] = { CODE, 0, 0, CODE + 9, 0, 1, 0 };

	trial.user.dump_address += 4;
	scrub(&trial);
	assert_memory_equal(trial.sample.user->dump, clean, sizeof clean);
	scrubber_fini(&trial.scrubber);
}

TEST(a_link_to_another_stack_stays_only_if_the_kernel_found_code_there)
{
	const uint64_t dump[] = { HEAP, CODE + 5 };
	uint64_t chain[] = { CODE, CODE + 5, CODE + 9 };

	for (int is_record = 1; is_record >= 0; is_record--) {
		struct trial trial = { .user = state_over(ARCH_X86_64, dump, sizeof dump),
				       .sample.user_chain = { chain, ARRAY_COUNT(chain) } };
		const uint64_t link = is_record ? HEAP : SCRUBBED_WORD;

		chain[2] = is_record ? CODE + 9 : TEXT;
		registers_set(&trial.user.registers, arch_x86_64.fp, STACK);
		scrub(&trial);
		assert_memory_equal(trial.sample.user->dump, &link, sizeof link);
		assert_int_equal(trial.sample.user_chain.addresses[2],
				 is_record ? CODE + 9 : SCRUBBED_WORD);
		scrubber_fini(&trial.scrubber);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_pointers_to_code_and_stack_stay_and_no_data_becomes_null),
		cmocka_unit_test(signed_return_addresses_stay_whatever_the_size_of_addresses),
		cmocka_unit_test(thumb_return_addresses_stay),
		cmocka_unit_test(an_unaligned_sp_loses_no_return_address),
		cmocka_unit_test(a_link_to_another_stack_stays_only_if_the_kernel_found_code_there),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
