/* The operations of DWARF 5, section 2.5.1, most of which a sampled program seldom meets. */
#include "tests/support/unit.h"

#include "arch/arch.h"
#include "unwind/rules/expression.h"

#include <dwarf.h>

#define REFUSED INT64_MIN
#define OP(name, operand)                                                                          \
	{                                                                                          \
		.atom = DW_OP_##name, .number = (uint64_t)(operand)                                \
	}
#define PUSH(value) OP(constu, value)

static int64_t evaluate(const struct arch *arch, uint64_t pc, const struct operation *operations,
			size_t size)
{
	CLEANUP(string_set_fini) struct string_set expressions = { 0 };
	const string_id id = string_set_intern_bytes(&expressions, operations, size);
	struct machine machine = { .arch = arch, .expressions = &expressions };
	struct registers frame = { 0 };
	uint64_t value;

	registers_set(&frame, arch->pc, pc);
	if (expression_evaluate(&machine, id, &frame, NULL, &value) != EXECUTE_DONE)
		return REFUSED;
	return (int64_t)value;
}

#define EVALUATE(arch, ...)                                                                        \
	evaluate(&(arch), 0, (struct operation[]){ __VA_ARGS__ },                                  \
		 sizeof((struct operation[]){ __VA_ARGS__ }))

static int64_t combine(const struct arch *arch, int64_t left, uint32_t atom, int64_t right)
{
	return EVALUATE(*arch, PUSH(left), PUSH(right), { .atom = atom });
}

TEST(comparisons_are_signed_in_either_word_size)
{
	const struct arch *const arches[] = { &arch_x86_64, &arch_i386 };

	for (size_t i = 0; i < ARRAY_COUNT(arches); i++) {
		for (int left = -1; left <= 1; left++) {
			assert_int_equal(combine(arches[i], left, DW_OP_lt, 0), left < 0);
			assert_int_equal(combine(arches[i], left, DW_OP_le, 0), left <= 0);
			assert_int_equal(combine(arches[i], left, DW_OP_eq, 0), left == 0);
			assert_int_equal(combine(arches[i], left, DW_OP_ne, 0), left != 0);
			assert_int_equal(combine(arches[i], left, DW_OP_ge, 0), left >= 0);
			assert_int_equal(combine(arches[i], left, DW_OP_gt, 0), left > 0);
		}
	}
}

TEST(arithmetic_takes_its_operands_in_order_and_wraps_at_the_word)
{
	static const struct {
		uint32_t atom;
		int64_t left, right, result;
	} cases[] = {
		{ DW_OP_and, 12, 10, 8 },   { DW_OP_or, 12, 10, 14 },	 { DW_OP_xor, 12, 10, 6 },
		{ DW_OP_plus, 12, 10, 22 }, { DW_OP_minus, 10, 12, -2 }, { DW_OP_mul, -3, 4, -12 },
		{ DW_OP_div, -12, 4, -3 },  { DW_OP_mod, 14, 4, 2 },	 { DW_OP_shl, 3, 2, 12 },
		{ DW_OP_shr, -1, 60, 15 },  { DW_OP_shra, -16, 2, -4 },	 { DW_OP_shl, 1, 64, 0 },
	};

	for (size_t i = 0; i < ARRAY_COUNT(cases); i++)
		assert_int_equal(
			combine(&arch_x86_64, cases[i].left, cases[i].atom, cases[i].right),
			cases[i].result);
	assert_int_equal(combine(&arch_i386, 10, DW_OP_minus, 12), UINT32_MAX - 1);
}

TEST(values_are_moved_and_branches_taken)
{
	assert_int_equal(EVALUATE(arch_x86_64, PUSH(1), PUSH(2), OP(pick, 1)), 1);
	assert_int_equal(EVALUATE(arch_x86_64, PUSH(1), PUSH(2), OP(swap, 0), OP(minus, 0)), 1);
	assert_int_equal(EVALUATE(arch_x86_64, PUSH(1), PUSH(2), PUSH(3), OP(rot, 0), OP(drop, 0)),
			 1);
	assert_int_equal(EVALUATE(arch_x86_64, PUSH(5), PUSH(1), OP(bra, 4), OP(neg, 0)), 5);
	assert_int_equal(EVALUATE(arch_x86_64, PUSH(5), PUSH(0), OP(bra, 4), OP(neg, 0)), -5);
}

/* The linker's one row for a whole PLT: each stub has pushed a word from its byte 11 on. */
TEST(a_plt_stub_has_a_word_more_after_its_push)
{
	const struct operation extra[] = { { .atom = DW_OP_bregx, .base = arch_x86_64.pc },
					   PUSH(15),
					   OP(and, 0),
					   PUSH(11),
					   OP(ge, 0),
					   PUSH(3),
					   OP(shl, 0) };

	assert_int_equal(evaluate(&arch_x86_64, 0x1036, extra, sizeof extra), 0);
	assert_int_equal(evaluate(&arch_x86_64, 0x103b, extra, sizeof extra), 8);
}

TEST(an_expression_that_makes_no_sense_has_no_value)
{
	assert_int_equal(combine(&arch_x86_64, 1, DW_OP_div, 0), REFUSED);
	assert_int_equal(combine(&arch_x86_64, 1, DW_OP_mod, 0), REFUSED);
	assert_int_equal(EVALUATE(arch_x86_64, PUSH(1), OP(plus, 0)), REFUSED);
	assert_int_equal(EVALUATE(arch_x86_64, PUSH(1), OP(skip, 1)), REFUSED);
	assert_int_equal(EVALUATE(arch_x86_64, PUSH(1), OP(skip, 0)), REFUSED);
	assert_int_equal(EVALUATE(arch_x86_64, OP(bregx, 0)), REFUSED);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(comparisons_are_signed_in_either_word_size),
		cmocka_unit_test(arithmetic_takes_its_operands_in_order_and_wraps_at_the_word),
		cmocka_unit_test(values_are_moved_and_branches_taken),
		cmocka_unit_test(a_plt_stub_has_a_word_more_after_its_push),
		cmocka_unit_test(an_expression_that_makes_no_sense_has_no_value),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
