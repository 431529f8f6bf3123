/* What ARM kernels give a profiler that no file describes. */
#include "arch/arm/isa.h"
#include "tests/support/unit.h"
#include "unwind/walk/arguments.h"
#include "unwind/walk/walk.h"

#define CODE UINT64_C(0x10000)
#define STACK UINT64_C(0x7e000000)

TEST(a_32_bit_perf_on_arm64_has_the_pc_in_register_15)
{
	const uint64_t values[16] = { [ARM_SP] = STACK, [ARM_PC] = CODE };
	struct registers registers;

	assert_ptr_equal(arch_read_perf_registers(&arch_arm64, true, 0xffff,
						  cursor_over(values, sizeof values), &registers),
			 &arch_arm);
	assert_int_equal(registers.known, 0xffff);
	assert_int_equal(registers.value[ARM_PC], CODE);
}

TEST(the_vector_length_follows_the_general_registers)
{
	const uint64_t values[] = { CODE, 4 }, mask = REGISTER_BIT(ARM64_PC);
	const struct cursor bytes = cursor_over(values, sizeof values);
	struct registers registers;

	arch_read_perf_registers(&arch_arm64, false, mask | REGISTER_BIT(ARM64_VG), bytes,
				 &registers);
	assert_int_equal(registers.vector_length, 4);
	arch_read_perf_registers(&arch_arm64, false, mask, bytes, &registers);
	assert_int_equal(registers.vector_length, 0);
}

TEST(a_signature_is_cleared_at_every_address_size)
{
	static const unsigned sizes[] = { 36, 39, 42, 47, 48, 52 };

	for (size_t i = 0; i < ARRAY_COUNT(sizes); i++) {
		const uint64_t top = UINT64_C(1) << sizes[i], signature = ~(top - 1);
		struct space *space = space_new();

		space_map(&space, (struct region){ .start = top - 4096, .end = top, .image = 1 });
		assert_int_equal(((top - 8) | signature) & space_address_mask(space, &arch_arm64),
				 top - 8);
		space_release(space);
	}
}

static size_t count_frames_from(uint64_t pc)
{
	struct catalog catalog;
	struct walker walker = { 0 };
	struct walk walk = { 0 };
	struct user_state user = { .arch = ARCH_ARM, .dump_address = STACK };
	struct mapping mapping = {
		.start = CODE, .length = 4096, .path = "/caller", .build_id = "12"
	};
	struct space *space = space_new();

	catalog_init(&catalog);

	struct image_store *images = image_store_new(&catalog, &(struct search){ 0 });

	image_store_identify(images, 1, &mapping);
	space_map(&space,
		  (struct region){ .start = CODE, .end = CODE + 4096, .image = mapping.image });
	rule_cache_init(&walker.cache, images);
	registers_set(&user.registers, ARM_PC, pc);
	registers_set(&user.registers, ARM_SP, STACK);
	registers_set(&user.registers, ARM_LR, CODE + 8);
	walk_begin(&walk, &user, FRAME_BY_REGISTERS);
	walk_continue(&walker, &(struct walk_subject){ .arch = &arch_arm, .space = space },
		      user_stack_view(&user), &walk);

	const size_t count = walk.frames.count;

	walk_fini(&walk);
	rule_cache_fini(&walker.cache);
	space_release(space);
	image_store_free(images);
	catalog_fini(&catalog);
	return count;
}

TEST(a_helper_returns_by_lr_unless_it_may_have_pushed)
{
	assert_int_equal(count_frames_from(0xffff0fe0), 2);
	assert_int_equal(count_frames_from(0xffff0fcc), 2);
	assert_int_equal(count_frames_from(0xffff0f70), 1);
}

static bool is_top(const uint32_t words[8])
{
	const struct stack_view stack = { (const uint8_t *)words, 8 * sizeof *words, STACK };

	return arguments_lie_at(&stack, STACK, sizeof *words);
}

TEST(the_top_of_a_stack_is_told_from_a_frame)
{
	const uint32_t text = STACK + 400;

	assert_true(is_top((uint32_t[8]){ 1, text, 0, text + 9, 0, 33 }));
	assert_true(is_top((uint32_t[8]){ CODE, 0, STACK + 12, text, 0, 0, 33 }));
	assert_false(is_top((uint32_t[8]){ 1, STACK + 16, 0, STACK + 24 }));
	assert_false(is_top((uint32_t[8]){ 1, text, CODE, text }));
	assert_false(is_top((uint32_t[8]){ 0 }));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_32_bit_perf_on_arm64_has_the_pc_in_register_15),
		cmocka_unit_test(the_vector_length_follows_the_general_registers),
		cmocka_unit_test(a_signature_is_cleared_at_every_address_size),
		cmocka_unit_test(a_helper_returns_by_lr_unless_it_may_have_pushed),
		cmocka_unit_test(the_top_of_a_stack_is_told_from_a_frame),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
