/* A patch that misreads an instruction's length corrupts the program. */
#include "tests/support/unit.h"

#include "arch/x86/decode.h"

#define CASE(text)                                                                                 \
	{                                                                                          \
		.bytes = (text), .length = sizeof(text) - 1                                        \
	}

/* Encoded as Intel's APX specification gives them. */
static const struct {
	char bytes[X86_LENGTH_LIMIT + 1];
	size_t length;
} apx[] = {
	CASE("\xd5\x08\x55"),				    /* pushp %rbp */
	CASE("\xd5\x18\xb8\1\2\3\4\5\6\7\x08"),		    /* movabs $..., %r16 */
	CASE("\xd5\x48\x8b\x05\1\2\3\4"),		    /* mov ...(%rip), %r16 */
	CASE("\xd5\xc0\xaf\xc0"),			    /* imul %eax, %r16d */
	CASE("\xd5\x00\xa1\1\2\3\4\5\6\7\x08"),		    /* jmpabs */
	CASE("\x62\xf4\x64\x18\xff\xf5"),		    /* push2 %rbp, %rbx */
	CASE("\x62\xf4\xfc\x18\x83\xc7\1"),		    /* add $1, %rdi, %rax */
	CASE("\x62\xf4\xfc\x18\x81\xc7\1\2\3\4"),	    /* add $..., %rdi, %rax */
	CASE("\x62\xf4\x7d\x18\x81\xc7\1\2"),		    /* add $..., %di, %ax */
	CASE("\x62\xf4\x7c\x18\xc1\xe7\3"),		    /* shl $3, %edi, %eax */
	CASE("\x62\xf4\x7c\x18\x24\xf7\3"),		    /* shld $3, %esi, %edi, %eax */
	CASE("\x62\xf4\x04\x04\xf7\xc7\1\2\3\4"),	    /* cteste $..., %edi */
	CASE("\x62\xf4\x7c\x18\xf7\xdf"),		    /* neg %edi, %eax */
	CASE("\x62\xf4\x7c\x18\x69\x05\1\2\3\4\5\6\7\x08"), /* imulzu $..., ...(%rip), %eax */
};

TEST(apx_instructions_are_measured_but_not_analysed)
{
	for (size_t i = 0; i < ARRAY_COUNT(apx); i++) {
		const struct cursor bytes = cursor_over(apx[i].bytes, sizeof apx[i].bytes);
		struct x86_instruction instruction;

		assert_true(x86_measure(bytes, true, &instruction));
		assert_int_equal(instruction.length, apx[i].length);
		assert_false(x86_decode(bytes, true, &instruction));
	}
}

TEST(an_address_that_must_be_moved_is_found_after_any_prefix)
{
	struct x86_instruction instruction;

	assert_true(x86_measure(cursor_over(apx[2].bytes, apx[2].length), true, &instruction));
	assert_true(instruction.is_rip_relative);
	assert_int_equal(instruction.modrm_at, 3);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(apx_instructions_are_measured_but_not_analysed),
		cmocka_unit_test(an_address_that_must_be_moved_is_found_after_any_prefix),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
