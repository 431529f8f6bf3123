/* Each test is a listing with no table and no symbols, and the rules that its lines must get. */
#include "arch/arm/isa.h"
#include "tests/arm/rule_text.h"
#include "tests/support/unit.h"

enum {
	BASE = 0x1000
};

struct line {
	uint32_t encoding; /* a wide Thumb instruction has its first halfword on top */
	const char *assembly;
	const char *interrupted; /* the rule before it runs, or NULL for unchecked */
	const char *returning;	 /* the rule while its call is under way */
};

static void assemble(struct buffer *bytes, const struct isa *isa, uint32_t encoding)
{
	const bool is_narrow = isa->is_thumb && encoding <= UINT16_MAX;

	if (isa->is_thumb && !is_narrow)
		encoding = encoding << 16 | encoding >> 16;
	encoding = htole32(encoding);
	buffer_append(bytes, &encoding, is_narrow ? 2 : 4);
}

static void check_site(const struct isa *isa, const struct site *site, const char *assembly,
		       const char *expected)
{
	const struct arch *arch = isa->arch;
	CLEANUP(buffer_fini) struct buffer text = { 0 };
	struct rule rule = { 0 };

	if (!expected)
		return;
	if (arch->signal_rule(site, &rule) || arch->find_rule(site, &rule)) {
		rule_text(&text, arch, &rule);
		assert_int_equal(!!(rule.flags & RULE_THUMB), isa->is_thumb);
	} else {
		buffer_append_text(&text, "cut");
	}
	if (strcmp(buffer_text(&text), expected) != 0)
		fail_msg("at '%s': '%s', not '%s'", assembly, buffer_text(&text), expected);
}

static void check(const struct isa *isa, const struct line *lines, size_t count)
{
	CLEANUP(buffer_fini) struct buffer bytes = { 0 };
	CLEANUP(buffer_fini) struct buffer passed = { 0 };

	for (size_t i = 0; i < count; i++)
		assemble(&bytes, isa, lines[i].encoding);
	for (size_t i = 0; i < count; i++) {
		struct site site = { .address = BASE + passed.size,
				     .code = { bytes.bytes, bytes.size, BASE } };

		check_site(isa, &site, lines[i].assembly, lines[i].interrupted);
		assemble(&passed, isa, lines[i].encoding);
		site.address = BASE + passed.size;
		site.is_return = true;
		site.thumb = isa->is_thumb ? THUMB_YES : THUMB_NO;
		check_site(isa, &site, lines[i].assembly, lines[i].returning);
		if (lines[i].returning)
			assert_true(
				isa->arch->follows_call(&site.code, site.address, isa->is_thumb));
	}
}

TEST(a_frame_is_followed_as_it_is_built_and_undone)
{
	static const struct line lines[] = {
		{ 0xb510, "push {r4, lr}", "sp+0 lr" },
		{ 0xed2d8b02, "vpush {d8}", "sp+8 [-4]" },
		{ 0xb084, "sub sp, #16", "sp+16 [-4]" },
		{ 0x4798, "blx r3", "sp+32 [-4]", "sp+32 [-4]" },
		{ 0xb004, "add sp, #16", "sp+32 [-4]" },
		{ 0xecbd8b02, "vpop {d8}", "sp+16 [-4]" },
		{ 0xbd10, "pop {r4, pc}", "sp+8 [-4]" },
	};

	check(&isa_thumb, lines, ARRAY_COUNT(lines));
}

TEST(an_unrolled_loop_of_conditional_stores_is_arm_code)
{
	static const struct line lines[] = {
		{ 0xe1a0c001, "mov ip, r1" },
		{ 0xe2522008, "subs r2, r2, #8" },
		{ 0x28a31002, "stmiacs r3!, {r1, ip}", "sp+0 lr" },
		{ 0x22522008, "subscs r2, r2, #8", "sp+0 lr" },
		{ 0x28a31002, "stmiacs r3!, {r1, ip}", "sp+0 lr" },
		{ 0x22522008, "subscs r2, r2, #8" },
		{ 0x28a31002, "stmiacs r3!, {r1, ip}", "sp+0 lr" },
		{ 0x22522008, "subscs r2, r2, #8" },
		{ 0x28a31002, "stmiacs r3!, {r1, ip}" },
		{ 0x2afffff6, "bcs back" },
		{ 0xe12fff1e, "bx lr" },
	};

	check(&isa_a32, lines, ARRAY_COUNT(lines));
}

TEST(alloca_makes_r7_the_base)
{
	static const struct line lines[] = {
		{ 0xb580, "push {r7, lr}", "sp+0 lr" },
		{ 0xaf00, "add r7, sp, #0", "sp+8 [-4] r7=[-8]" },
		{ 0xebad0d00, "sub.w sp, sp, r0", "r7+8 [-4] r7=[-8]" },
		{ 0x4798, "blx r3", NULL, "r7+8 [-4] r7=[-8]" },
		{ 0x46bd, "mov sp, r7", "r7+8 [-4] r7=[-8]" },
		{ 0xbd80, "pop {r7, pc}", "sp+8 [-4] r7=[-8]" },
	};

	check(&isa_thumb, lines, ARRAY_COUNT(lines));
}

TEST(pushed_arguments_lie_above_the_return_address)
{
	static const struct line lines[] = {
		{ 0xb40e, "push {r1, r2, r3}", "sp+0 lr" },
		{ 0xb500, "push {lr}", "sp+12 lr" },
		{ 0x4798, "blx r3", NULL, "sp+16 [-16]" },
		{ 0xf85deb04, "ldr lr, [sp], #4", "sp+16 [-16]" },
		{ 0xb003, "add sp, #12", "sp+12 lr" },
		{ 0x4770, "bx lr", "sp+0 lr" },
	};

	check(&isa_thumb, lines, ARRAY_COUNT(lines));
}

TEST(a_call_that_never_returns_does_not_borrow_the_next_frame)
{
	static const struct line lines[] = {
		{ 0xb508, "push {r3, lr}", "sp+0 lr" },
		{ 0xb082, "sub sp, #8", "sp+8 [-4]" },
		{ 0x4798, "blx r3", "sp+16 [-4]", "sp+16 [-4]" },
		{ 0xb570, "push {r4, r5, r6, lr}", "sp+0 lr" },
		{ 0xbd70, "pop {r4, r5, r6, pc}", "sp+16 [-4]" },
	};

	check(&isa_thumb, lines, ARRAY_COUNT(lines));
}

TEST(a_constant_that_looks_like_a_return_is_not_run)
{
	static const struct line lines[] = {
		{ 0xb508, "push {r3, lr}" },
		{ 0x4801, "ldr r0, 1f" },
		{ 0xbf00, "nop" },
		{ 0x4798, "blx r3", "sp+8 [-4]", "sp+8 [-4]" },
		{ 0xbdf0, "1: .word 0xbdf0" },
		{ 0x0000 },
	};

	check(&isa_thumb, lines, ARRAY_COUNT(lines));
}

TEST(a_tail_call_through_a_register_keeps_lr)
{
	static const struct line lines[] = {
		{ 0xb510, "push {r4, lr}" },
		{ 0x6803, "ldr r3, [r0]", "sp+8 [-4]" },
		{ 0xe8bd4010, "pop {r4, lr}", "sp+8 [-4]" },
		{ 0x4718, "bx r3", "sp+0 lr" },
		{ 0x6803, "ldr r3, [r0]", "sp+0 lr" },
		{ 0x4718, "bx r3", "sp+0 lr" },
	};

	check(&isa_thumb, lines, ARRAY_COUNT(lines));
}

TEST(a_computed_goto_is_no_tail_call)
{
	static const struct line lines[] = {
		{ 0xb510, "push {r4, lr}" },
		{ 0xf0430301, "orr r3, r3, #1", "sp+8 [-4]" },
		{ 0x4718, "bx r3", "sp+8 [-4]" },
		{ 0xbd10, "pop {r4, pc}" },
	};

	check(&isa_thumb, lines, ARRAY_COUNT(lines));
}

TEST(a_switch_table_is_followed)
{
	static const struct line lines[] = {
		{ 0xb510, "push {r4, lr}" },
		{ 0x2801, "cmp r0, #1" },
		{ 0xd802, "bhi 2f" },
		{ 0xe8dff000, "tbb [pc, r0]", "sp+8 [-4]" },
		{ 0x0201, ".byte 1, 2" },
		{ 0xbd10, "2: pop {r4, pc}" },
		{ 0xb082, "sub sp, #8", "sp+8 [-4]" },
		{ 0x4798, "blx r3", NULL, "sp+16 [-4]" },
		{ 0xde00, "udf #0" },
	};

	check(&isa_thumb, lines, ARRAY_COUNT(lines));
}

TEST(a_conditional_epilogue_is_cut_where_only_the_flags_could_tell)
{
	static const struct line lines[] = {
		{ 0xb430, "push {r4, r5}" },
		{ 0x2800, "cmp r0, #0", "sp+8 lr" },
		{ 0xbf04, "itt eq", "sp+8 lr" },
		{ 0xbc30, "popeq {r4, r5}", "sp+8 lr" },
		{ 0x4770, "bxeq lr", "cut" },
		{ 0xbc30, "pop {r4, r5}", "sp+8 lr" },
		{ 0x4770, "bx lr" },
	};

	check(&isa_thumb, lines, ARRAY_COUNT(lines));
}

TEST(an_endless_loop_has_the_frame_of_its_prologue)
{
	static const struct line lines[] = {
		{ 0x3001, "1: adds r0, #1", "sp+0 lr" },
		{ 0xe7fd, "b 1b", "sp+0 lr" },
		{ 0xb510, "push {r4, lr}" },
		{ 0x3401, "2: adds r4, #1", "sp+8 [-4]" },
		{ 0xe7fd, "b 2b" },
	};

	check(&isa_thumb, lines, ARRAY_COUNT(lines));
}

TEST(a_new_thread_starts_at_a_root)
{
	static const struct line lines[] = {
		{ 0xf85dcb08, "ldr ip, [sp], #8" },
		{ 0x47e0, "blx ip", NULL, "root" },
		{ 0x2701, "movs r7, #1" },
		{ 0xdf00, "svc #0" },
	};

	check(&isa_thumb, lines, ARRAY_COUNT(lines));
}

TEST(gcc_points_fp_at_the_saved_lr)
{
	static const struct line lines[] = {
		{ 0xe92d4800, "push {fp, lr}", "sp+0 lr" },
		{ 0xe28db004, "add fp, sp, #4", "sp+8 [-4] r11=[-8]" },
		{ 0xe04dd000, "sub sp, sp, r0" },
		{ 0xe12fff33, "blx r3", NULL, "r11+4 [-4] r11=[-8]" },
		{ 0xe24bd004, "sub sp, fp, #4" },
		{ 0xe8bd8800, "pop {fp, pc}" },
	};

	check(&isa_a32, lines, ARRAY_COUNT(lines));
}

TEST(clang_points_fp_at_the_saved_fp)
{
	static const struct line lines[] = {
		{ 0xe92d4c10, "push {r4, r10, fp, lr}" },
		{ 0xe28db008, "add fp, sp, #8" },
		{ 0xe3cdd01f, "bic sp, sp, #31" },
		{ 0xe12fff33, "blx r3", NULL, "r11+8 [-4] r11=[-8]" },
		{ 0xe24bd008, "sub sp, fp, #8" },
		{ 0xe8bd8c10, "pop {r4, r10, fp, pc}" },
	};

	check(&isa_a32, lines, ARRAY_COUNT(lines));
}

TEST(the_old_apcs_frame_saves_sp_itself)
{
	static const struct line lines[] = {
		{ 0xe1a0c00d, "mov ip, sp", "sp+0 lr" },
		{ 0xe92dd800, "push {fp, ip, lr, pc}", "sp+0 lr" },
		{ 0xe24cb004, "sub fp, ip, #4", "sp+16 [-8] r11=[-16]" },
		{ 0xe12fff33, "blx r3", NULL, "[r11-8] [r11-4] r11=[r11-12]" },
		{ 0xe24bd00c, "sub sp, fp, #12" },
		{ 0xe89da800, "ldm sp, {fp, sp, pc}" },
	};

	check(&isa_a32, lines, ARRAY_COUNT(lines));
}

TEST(plt_entries_and_their_header)
{
	static const struct line lines[] = {
		{ 0xe52de004, "push {lr}", "sp+0 lr" },
		{ 0xe59fe004, "ldr lr, 1f", "sp+4 [-4]" },
		{ 0xe08fe00e, "add lr, pc, lr", "sp+4 [-4]" },
		{ 0xe5bef008, "ldr pc, [lr, #8]!", "sp+4 [-4]" },
		{ 0x00010000, "1: .word 0x10000" },
		{ 0xe28fc600, "add ip, pc, #0, 12", "sp+0 lr" },
		{ 0xe28cca10, "add ip, ip, #16, 20", "sp+0 lr" },
		{ 0xe5bcf008, "ldr pc, [ip, #8]!", "sp+0 lr" },
		{ 0xe51ff004, "ldr pc, [pc, #-4]", "sp+0 lr" },
		{ 0x00012345, ".word 0x12345" },
	};

	check(&isa_a32, lines, ARRAY_COUNT(lines));
}

TEST(arm64_signs_its_return_address_and_builds_a_frame)
{
	static const struct line lines[] = {
		{ 0xd503233f, "paciasp", "sp+0 lr" },
		{ 0xd10103ff, "sub sp, sp, #64", "sp+0 lr" },
		{ 0xa9017bfd, "stp x29, x30, [sp, #16]", "sp+64 lr" },
		{ 0x910043fd, "add x29, sp, #16", "sp+64 [-40] r29=[-48]" },
		{ 0xd63f0020, "blr x1", NULL, "sp+64 [-40] r29=[-48]" },
		{ 0xa9417bfd, "ldp x29, x30, [sp, #16]" },
		{ 0x910103ff, "add sp, sp, #64", "sp+64 lr" },
		{ 0xd65f0bff, "retaa", "sp+0 lr" },
	};

	check(&isa_a64, lines, ARRAY_COUNT(lines));
}

TEST(arm64_finds_a_large_frame_that_never_returns)
{
	static const struct line lines[] = {
		{ 0xd282720c, "mov x12, #5008", "sp+0 lr" },
		{ 0xcb2c63ff, "sub sp, sp, x12" },
		{ 0xa9007bfd, "stp x29, x30, [sp]" },
		{ 0xd63f0020, "blr x1", NULL, "sp+5008 [-5000] r29=[-5008]" },
		{ 0xa9bf7bfd, "stp x29, x30, [sp, #-16]!" },
		{ 0xa8c17bfd, "ldp x29, x30, [sp], #16" },
		{ 0xd65f03c0, "ret" },
	};

	check(&isa_a64, lines, ARRAY_COUNT(lines));
}

TEST(arm64_finds_a_frame_with_no_frame_record_that_never_returns)
{
	static const struct line lines[] = {
		{ 0xf81f0ffe, "str x30, [sp, #-16]!" },
		{ 0xd63f0020, "blr x1", NULL, "sp+16 [-16]" },
		{ 0xa9ba53f3, "stp x19, x20, [sp, #-96]!", "sp+0 lr" },
		{ 0xaa0003f4, "mov x20, x0", "sp+96 lr" },
		{ 0xf9002bfe, "str x30, [sp, #80]", "sp+96 lr" },
		{ 0xd63f0020, "blr x1", NULL, "sp+96 [-16]" },
		{ 0xaa0003fe, "mov x30, x0" },
		{ 0xf9002ffe, "str x30, [sp, #88]" },
		{ 0xd63f0040, "blr x2", NULL, "sp+96 [-16]" },
		{ 0xd4200000, "brk #0" },
	};

	check(&isa_a64, lines, ARRAY_COUNT(lines));
}

TEST(thumb_signal_trampolines_give_the_interrupted_registers)
{
	static const struct line lines[] = {
		{ 0xf04f0777, "mov.w r7, #119", "signal [sp+84] [sp+92] r7=[sp+60]" },
		{ 0xdf00, "svc #0", "signal [sp+84] [sp+92] r7=[sp+60]" },
		/* This is also the pc of a thread inside the call before. */
		{ 0xf04f07ad, "mov.w r7, #173", "lost lost" },
		{ 0xdf00, "svc #0", "signal [sp+212] [sp+220] r7=[sp+188]" },
		{ 0x4770, "bx lr", "lost lost" },
	};

	check(&isa_thumb, lines, ARRAY_COUNT(lines));
}

TEST(so_does_the_arm64_one)
{
	static const struct line lines[] = {
		{ 0xd2801168, "mov x8, #139", "signal [sp+560] [sp+568] r29=[sp+544]" },
		{ 0xd4000001, "svc #0", "signal [sp+560] [sp+568] r29=[sp+544]" },
		{ 0xd65f03c0, "ret", "lost lost" },
	};

	check(&isa_a64, lines, ARRAY_COUNT(lines));
}

TEST(after_clone_lr_may_be_the_parents)
{
	static const struct line arm64[] = {
		{ 0xd2801b88, "mov x8, #220", "sp+0 lr" },
		{ 0xd4000001, "svc #0", "sp+0 lr" },
		{ 0xf100001f, "cmp x0, #0", "clone sp+0 lr" },
		{ 0x54000040, "b.eq child", "clone sp+0 lr" },
		{ 0xd65f03c0, "ret", "sp+0 lr" },
	};
	static const struct line arm[] = {
		{ 0xe3a07078, "mov r7, #120" },
		{ 0xef000000, "svc #0", "sp+0 lr" },
		{ 0xe3500000, "cmp r0, #0", "clone sp+0 lr" },
		{ 0x0a000000, "beq child", "clone sp+0 lr" },
		{ 0xe12fff1e, "bx lr", "sp+0 lr" },
	};

	check(&isa_a64, arm64, ARRAY_COUNT(arm64));
	check(&isa_a32, arm, ARRAY_COUNT(arm));
}

TEST(a_label_that_never_returns_has_the_frame_of_its_dispatch)
{
	static const struct line lines[] = {
		{ 0xb510, "push {r4, lr}" },
		{ 0xb082, "sub sp, #8" },
		{ 0x6823, "1: ldr r3, [r4]", "sp+16 [-4]" },
		{ 0x469f, "mov pc, r3", "sp+16 [-4]" },
		{ 0x4790, "blx r2", "sp+16 [-4]", "sp+16 [-4]" },
		{ 0xe7fb, "b 1b", "sp+16 [-4]" },
	};

	check(&isa_thumb, lines, ARRAY_COUNT(lines));
}

TEST(so_has_one_with_a_dispatch_of_its_own)
{
	static const struct line lines[] = {
		{ 0xf81e0ffe, "str x30, [sp, #-32]!" },
		{ 0xd61f0100, "br x8", "sp+32 [-32]" },
		{ 0xf9400268, "ldr x8, [x19]", "sp+32 [-32]" },
		{ 0xd61f0100, "br x8", "sp+32 [-32]" },
		{ 0xd63f0020, "blr x1", "sp+32 [-32]", "sp+32 [-32]" },
		{ 0xd61f0100, "br x8" },
	};

	check(&isa_a64, lines, ARRAY_COUNT(lines));
}

TEST(a_leaf_with_a_switch_does_not_take_the_frame_before_it)
{
	static const struct line lines[] = {
		{ 0xf81e0ffe, "str x30, [sp, #-32]!" },
		{ 0xd63f0020, "blr x1" },
		{ 0x8b238823, "add x3, x1, w3, sxtb #2", "cut" },
		{ 0xd61f0060, "br x3", "cut" },
		{ 0xd65f03c0, "ret", "sp+0 lr" },
	};

	check(&isa_a64, lines, ARRAY_COUNT(lines));
}

TEST(assembly_may_keep_lr_in_its_callers_frame)
{
	static const struct line lines[] = {
		{ 0xf9000ffe, "str x30, [sp, #24]", "sp+0 lr" },
		{ 0xca01001e, "eor x30, x0, x1", "sp+0 [+24]" },
		{ 0xf9400ffe, "ldr x30, [sp, #24]", "sp+0 [+24]" },
		{ 0xd65f03c0, "ret", "sp+0 lr" },
	};

	check(&isa_a64, lines, ARRAY_COUNT(lines));
}

TEST(assembly_may_keep_the_old_sp_in_a_local)
{
	static const struct line lines[] = {
		{ 0xe3520000, "1: cmp r2, #0", "[sp+76] [+4]" },
		{ 0x059dd04c, "ldreq sp, [sp, #76]", "[sp+76] [+4]" },
		{ 0x1afffffc, "bne 1b" },
		{ 0xe8bd8010, "pop {r4, pc}", "sp+8 [-4]" },
	};

	check(&isa_a32, lines, ARRAY_COUNT(lines));
}

TEST(thumb_1_switches_by_a_call_with_a_table_after_it)
{
	static const struct line lines[] = {
		{ 0xb510, "push {r4, lr}" },
		{ 0xf000f802, "bl 1f", "sp+8 [-4]", "sp+8 [-4]" },
		{ 0xbd01, ".byte 1, 0xbd" },
		{ 0xbd10, "pop {r4, pc}" },
		{ 0xb402, "1: push {r1}", "sp+0 lr" },
		{ 0x4671, "mov r1, lr", "sp+4 lr" },
		{ 0x0849, "lsrs r1, #1" },
		{ 0x0049, "lsls r1, #1" },
		{ 0x5c09, "ldrb r1, [r1, r0]" },
		{ 0x0049, "lsls r1, #1" },
		{ 0x448e, "add lr, r1", "sp+4 lr" },
		{ 0xbc02, "pop {r1}" },
		{ 0x4770, "bx lr" },
	};

	check(&isa_thumb, lines, ARRAY_COUNT(lines));
}

TEST(thumb_1_pushes_high_registers_by_way_of_lr)
{
	static const struct line lines[] = {
		{ 0xb510, "push {r4, lr}" }, { 0x46c6, "mov lr, r8" },
		{ 0xb500, "push {lr}" },     { 0x4798, "blx r3", "sp+12 [-4]", "sp+12 [-4]" },
		{ 0xdeff, "udf" },
	};

	check(&isa_thumb, lines, ARRAY_COUNT(lines));
}

TEST(a_jump_into_the_kernels_page_is_a_tail_call)
{
	static const struct line lines[] = {
		{ 0xe92d4010, "push {r4, lr}" },
		{ 0xe12fff33, "blx r3" },
		{ 0xe3e00a0f, "mvn r0, #0xf000", "sp+0 lr" },
		{ 0xe240f01f, "sub pc, r0, #31", "sp+0 lr" },
	};

	check(&isa_a32, lines, ARRAY_COUNT(lines));
}

TEST(a_thread_of_uclibc_starts_at_a_root)
{
	static const struct line lines[] = {
		{ 0xe3a07078, "mov r7, #120" }, { 0xef000000, "svc #0" },
		{ 0xe3500000, "cmp r0, #0" },	{ 0x112fff1e, "bxne lr" },
		{ 0xe1a0e00f, "mov lr, pc" },	{ 0xe59df000, "ldr pc, [sp]", NULL, "root" },
		{ 0xea001000, "b _exit" },
	};

	check(&isa_a32, lines, ARRAY_COUNT(lines));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_frame_is_followed_as_it_is_built_and_undone),
		cmocka_unit_test(an_unrolled_loop_of_conditional_stores_is_arm_code),
		cmocka_unit_test(alloca_makes_r7_the_base),
		cmocka_unit_test(pushed_arguments_lie_above_the_return_address),
		cmocka_unit_test(a_call_that_never_returns_does_not_borrow_the_next_frame),
		cmocka_unit_test(a_constant_that_looks_like_a_return_is_not_run),
		cmocka_unit_test(a_tail_call_through_a_register_keeps_lr),
		cmocka_unit_test(a_computed_goto_is_no_tail_call),
		cmocka_unit_test(a_switch_table_is_followed),
		cmocka_unit_test(a_conditional_epilogue_is_cut_where_only_the_flags_could_tell),
		cmocka_unit_test(an_endless_loop_has_the_frame_of_its_prologue),
		cmocka_unit_test(a_new_thread_starts_at_a_root),
		cmocka_unit_test(gcc_points_fp_at_the_saved_lr),
		cmocka_unit_test(clang_points_fp_at_the_saved_fp),
		cmocka_unit_test(the_old_apcs_frame_saves_sp_itself),
		cmocka_unit_test(plt_entries_and_their_header),
		cmocka_unit_test(arm64_signs_its_return_address_and_builds_a_frame),
		cmocka_unit_test(arm64_finds_a_large_frame_that_never_returns),
		cmocka_unit_test(arm64_finds_a_frame_with_no_frame_record_that_never_returns),
		cmocka_unit_test(thumb_signal_trampolines_give_the_interrupted_registers),
		cmocka_unit_test(so_does_the_arm64_one),
		cmocka_unit_test(after_clone_lr_may_be_the_parents),
		cmocka_unit_test(a_label_that_never_returns_has_the_frame_of_its_dispatch),
		cmocka_unit_test(so_has_one_with_a_dispatch_of_its_own),
		cmocka_unit_test(a_leaf_with_a_switch_does_not_take_the_frame_before_it),
		cmocka_unit_test(assembly_may_keep_lr_in_its_callers_frame),
		cmocka_unit_test(assembly_may_keep_the_old_sp_in_a_local),
		cmocka_unit_test(thumb_1_switches_by_a_call_with_a_table_after_it),
		cmocka_unit_test(thumb_1_pushes_high_registers_by_way_of_lr),
		cmocka_unit_test(a_jump_into_the_kernels_page_is_a_tail_call),
		cmocka_unit_test(a_thread_of_uclibc_starts_at_a_root),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
