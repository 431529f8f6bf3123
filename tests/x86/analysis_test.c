/* Each test is a listing with no table and no symbols, and the rules that its lines must get. */
#include "arch/arch.h"
#include "base/buffer.h"
#include "tests/support/unit.h"

enum {
	BASE = 0x1000
};

struct line {
	const char *bytes; /* in hexadecimal */
	const char *assembly;
	const char *cfa; /* before it runs, or NULL for unchecked */
};

static void assemble(struct buffer *code, const char *bytes)
{
	for (char *end; *bytes; bytes = end)
		buffer_append_byte(code, (uint8_t)strtoul(bytes, &end, 16));
}

static void append_cfa(struct buffer *text, const struct arch *arch, const struct site *site)
{
	struct rule rule = { 0 };

	if (!arch->find_rule(site, &rule)) {
		buffer_append_text(text, "cut");
		return;
	}
	buffer_printf(text, rule.cfa.kind == RECOVER_LOAD ? "[%s%+d]" : "%s%+d",
		      rule.cfa.base == arch->sp	  ? "sp"
		      : rule.cfa.base == arch->fp ? "fp"
						  : "other",
		      rule.cfa.offset);
}

static void check(const struct arch *arch, const struct line *lines, size_t count)
{
	CLEANUP(buffer_fini) struct buffer code = { 0 };
	CLEANUP(buffer_fini) struct buffer passed = { 0 };
	CLEANUP(buffer_fini) struct buffer text = { 0 };

	for (size_t i = 0; i < count; i++)
		assemble(&code, lines[i].bytes);
	for (size_t i = 0; i < count; i++) {
		const struct site site = {
			.address = BASE + passed.size,
			.thumb = THUMB_NO,
			.code = { .bytes = code.bytes, .size = code.size, .address = BASE },
		};

		buffer_clear(&text);
		append_cfa(&text, arch, &site);
		if (lines[i].cfa && strcmp(buffer_text(&text), lines[i].cfa) != 0)
			fail_msg("at '%s': '%s', not '%s'", lines[i].assembly, buffer_text(&text),
				 lines[i].cfa);
		assemble(&passed, lines[i].bytes);
	}
}

TEST(a_frame_is_followed_as_it_is_built_and_undone)
{
	static const struct line lines[] = {
		{ "53", "push %rbx", "sp+8" },
		{ "48 83 ec 10", "sub $16, %rsp", "sp+16" },
		{ "ff d0", "call *%rax", "sp+32" },
		{ "48 8d 64 24 10", "lea 16(%rsp), %rsp", "sp+32" },
		{ "5b", "pop %rbx", "sp+16" },
		{ "c3", "ret", "sp+8" },
	};

	check(&arch_x86_64, lines, ARRAY_COUNT(lines));
}

TEST(a_switch_in_a_function_that_was_jumped_to_is_no_tail_call)
{
	static const struct line lines[] = {
		{ "41 54", "push %r12", "sp+8" },
		{ "41 55", "push %r13", "sp+16" },
		{ "41 56", "push %r14", "sp+24" },
		{ "41 5e", "pop %r14", "sp+32" },
		{ "41 5d", "pop %r13", "sp+24" },
		{ "41 5c", "pop %r12", "sp+16" },
		{ "eb 00", "jmp next", "sp+8" },
		{ "48 83 ec 08", "next: sub $8, %rsp", NULL },
		{ "74 02", "je out", NULL },
		{ "ff e0", "jmp *%rax", NULL },
		{ "48 83 c4 08", "out: add $8, %rsp", NULL },
		{ "c3", "ret", NULL },
	};

	check(&arch_x86_64, lines, ARRAY_COUNT(lines));
}

TEST(enter_and_leave_use_the_frame_pointer)
{
	static const struct line lines[] = {
		{ "c8 20 00 00", "enter $32, $0", "sp+8" },
		{ "48 29 c4", "sub %rax, %rsp", "fp+16" },
		{ "c9", "leave", "fp+16" },
		{ "c3", "ret", "sp+8" },
	};

	check(&arch_x86_64, lines, ARRAY_COUNT(lines));
}

TEST(code_that_drops_its_arguments_moves_the_return_address)
{
	static const struct line lines[] = {
		{ "8f 44 24 08", "pop 8(%rsp)", "sp+8" },
		{ "48 83 c4 08", "add $8, %rsp" },
		{ "c3", "ret" },
	};

	check(&arch_x86_64, lines, ARRAY_COUNT(lines));
}

TEST(a_realigned_frame_keeps_its_cfa_in_a_local)
{
	static const struct line lines[] = {
		{ "8d 4c 24 04", "lea 4(%esp), %ecx", "sp+4" },
		{ "83 e4 f0", "and $-16, %esp", "other+0" },
		{ "ff 71 fc", "push -4(%ecx)", "other+0" },
		{ "55", "push %ebp", "other+0" },
		{ "89 e5", "mov %esp, %ebp", "other+0" },
		{ "51", "push %ecx" },
		{ "ff d0", "call *%eax", "other+0" },
		{ "8b 4d fc", "mov -4(%ebp), %ecx", "[fp-4]" },
		{ "c9", "leave", "other+0" },
		{ "8d 61 fc", "lea -4(%ecx), %esp", "other+0" },
		{ "c3", "ret", "sp+4" },
	};

	check(&arch_i386, lines, ARRAY_COUNT(lines));
}

TEST(a_call_of_the_next_instruction_is_a_push)
{
	static const struct line lines[] = {
		{ "60", "pusha", "sp+4" },     { "e8 00 00 00 00", "call .+5", "sp+36" },
		{ "5b", "pop %ebx", "sp+40" }, { "61", "popa", "sp+36" },
		{ "c3", "ret", "sp+4" },
	};

	check(&arch_i386, lines, ARRAY_COUNT(lines));
}

TEST(a_path_through_padding_after_a_call_is_tried_last)
{
	static const struct line lines[] = {
		{ "53", "push %ebx", "sp+4" },
		{ "74 08", "je 2f", "sp+8" },
		{ "50", "push %eax" },
		{ "ff d2", "call *%edx, which never returns" },
		{ "90", "nop" },
		{ "5b", "1: pop %ebx", "sp+8" },
		{ "c3", "ret", "sp+4" },
		{ "66 90", "nop" },
		{ "ff d0", "2: call *%eax", "sp+8" },
		{ "89 c1", "mov %eax, %ecx", "sp+8" },
		{ "ff d1", "call *%ecx", "sp+8" },
		{ "eb f4", "jmp 1b", "sp+8" },
	};

	check(&arch_i386, lines, ARRAY_COUNT(lines));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_frame_is_followed_as_it_is_built_and_undone),
		cmocka_unit_test(a_switch_in_a_function_that_was_jumped_to_is_no_tail_call),
		cmocka_unit_test(enter_and_leave_use_the_frame_pointer),
		cmocka_unit_test(code_that_drops_its_arguments_moves_the_return_address),
		cmocka_unit_test(a_realigned_frame_keeps_its_cfa_in_a_local),
		cmocka_unit_test(a_call_of_the_next_instruction_is_a_push),
		cmocka_unit_test(a_path_through_padding_after_a_call_is_tried_last),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
