/* The tables of 32-bit ARM and arm64, and the order in which each trusts its sources of rules. */
#include "arch/arm/exidx.h"
#include "arch/arm/pool.h"
#include "arch/arm/starts.h"
#include "arch/arm/state.h"
#include "arch/arm/stubs.h"
#include "arch/arm/trampolines.h"
#include "arch/arm/uses.h"
#include "arch/patch.h"
#include "arch/symbolic/analysis.h"
#include "arch/symbolic/starts.h"

#include <elf.h>
#include <limits.h>

#ifndef R_AARCH64_IRELATIVE /* musl lacks it */
#define R_AARCH64_IRELATIVE 1032
#endif

static const struct perf_register arm_registers[] = {
	SAME_FIVE(0),
	SAME_FIVE(5),
	SAME_FIVE(10),
	SAME_NUMBER(ARM_PC),
};

/*
 * An arm64 kernel keeps a 32-bit task's r0 to r14 in x0 to x14, and its pc in its own. A 32-bit
 * perf asks only for the first 16, and gets the pc as the last of those.
 */
static const struct perf_register compat_registers[] = {
	SAME_FIVE(0), SAME_FIVE(5), SAME_FIVE(10), SAME_NUMBER(ARM_PC), { ARM64_PC, ARM_PC },
};

static const struct perf_register arm64_registers[] = {
	SAME_FIVE(0),	       SAME_FIVE(5),	      SAME_FIVE(10),
	SAME_FIVE(15),	       SAME_FIVE(20),	      SAME_FIVE(25),
	SAME_NUMBER(ARM64_LR), SAME_NUMBER(ARM64_SP), SAME_NUMBER(ARM64_PC),
};

/* Documentation/arch/arm/kernel_user_helpers.rst. What cmpxchg64 pushes depends on the kernel. */
static const struct kernel_helper arm_helpers[] = {
	{ .name = "__kuser_cmpxchg64", .offset = 0xf60, .size = 64, .leaf_size = 4 },
	{ .name = "__kuser_memory_barrier", .offset = 0xfa0, .size = 32, .leaf_size = 32 },
	{ .name = "__kuser_cmpxchg", .offset = 0xfc0, .size = 32, .leaf_size = 32 },
	{ .name = "__kuser_get_tls", .offset = 0xfe0, .size = 28, .leaf_size = 28 },
};

/* JIT compilers keep a chain of frame records, each the caller's frame pointer and then lr. */
static bool follow_frame_record(const struct site *site, const struct arch *arch, struct rule *rule)
{
	if (!site->is_jit)
		return false;
	*rule = (struct rule){
		.source = RULE_FROM_FRAME_POINTER,
		.cfa = recover_sum(arch->fp, 2 * arch->word_size),
		.pc = recover_load(RULE_CFA, -arch->word_size),
	};
	rule_save(rule, arch->fp, recover_load(RULE_CFA, -2 * arch->word_size));
	return true;
}

static void mark_state(const struct isa *isa, struct rule *rule)
{
	if (isa->is_thumb)
		rule->flags |= RULE_THUMB;
}

static void mark_clone(const struct site *site, const struct isa *isa, struct rule *rule)
{
	if (trampoline_follows_clone(site, isa))
		rule->flags |= RULE_CLONES;
}

/* clone gives the child 0. The second register still holds the new stack, which a fork lacks. */
static bool is_new_thread(const struct registers *registers)
{
	return registers_has(registers, 0) && !registers->value[0] && registers_has(registers, 1) &&
	       registers->value[1];
}

static bool arm_decode(const struct code *code, uint64_t address, bool thumb,
		       struct instruction *instruction)
{
	return op_describe(thumb ? &isa_thumb : &isa_a32, code, address, instruction);
}

/* nop in Thumb and in ARM state, and nop.w */
static bool arm_is_padding(struct cursor bytes, unsigned length)
{
	const uint32_t word = length == 2 ? cursor_u16(&bytes) : cursor_u32(&bytes);

	return length == 2 ? word == 0xbf00 : word == 0xe320f000 || word == 0x8000f3af;
}

static bool arm_follows_call(const struct code *code, uint64_t address, bool thumb)
{
	return op_follows_call(thumb ? &isa_thumb : &isa_a32, code, address);
}

static bool arm_signal_rule(const struct site *site, struct rule *rule)
{
	/* Trampolines of both kinds lie side by side, so the words around one tell nothing. */
	if (site->thumb != THUMB_NO && trampoline_find_rule(site, &isa_thumb, rule)) {
		mark_state(&isa_thumb, rule);
		return true;
	}
	return site->thumb != THUMB_YES && trampoline_find_rule(site, &isa_a32, rule);
}

/* JIT code may change, so what is learnt about its pools lasts for one question. */
static struct site with_notes(const struct site *given, void **own)
{
	struct site site = *given;

	site.notes = site.notes ? site.notes : own;
	return site;
}

/* uClibc's clone leaves by a jump to _exit, so its instructions do not show that the thread ends.
 */
static bool read_instructions(const struct site *site, const struct isa *isa, struct rule *rule)
{
	if (analysis_find_rule(site, isa, rule))
		return true;
	*rule = (struct rule){ .source = RULE_FROM_INSTRUCTIONS, .flags = RULE_ROOT };
	return trampoline_starts_thread(site, isa);
}

static bool find_rule_in_state(const struct site *site, const struct isa *isa, struct rule *rule)
{
	const bool has_entry = exidx_find_rule(site, rule);
	const struct rule entry = *rule;

	/* An interrupted pc may be in a half-built frame, which exidx does not describe. */
	if ((has_entry && site->is_return) || read_instructions(site, isa, rule))
		return true;
	if (has_entry && entry.pc.kind == RECOVER_LOAD) {
		*rule = entry; /* a landing pad, which no branch leads to */
		return true;
	}
	return isa == &isa_a32 && follow_frame_record(site, &arch_arm, rule);
}

/* Where Thumb and ARM code adjoin, the state is a guess, so the rule must not depend on it. */
static bool differs_in_other_state(const struct site *site, const struct isa *isa,
				   const struct rule *rule)
{
	struct rule other;

	return state_is_near_border(site) &&
	       analysis_look_ahead(site, isa->is_thumb ? &isa_a32 : &isa_thumb, UINT_MAX, &other) ==
		       OUTLOOK_RETURNS &&
	       (memcmp(&rule->cfa, &other.cfa, sizeof other.cfa) != 0 ||
		memcmp(&rule->pc, &other.pc, sizeof other.pc) != 0);
}

static bool arm_find_rule(const struct site *given, struct rule *rule)
{
	void *own_notes = NULL;
	const struct site site = with_notes(given, &own_notes);
	const struct isa *isa = state_of_site(&site);
	const bool found =
		find_rule_in_state(&site, isa, rule) && !differs_in_other_state(&site, isa, rule);

	mark_clone(&site, isa, rule);
	mark_state(isa, rule);
	pool_free_notes(own_notes);
	return found;
}

static void arm_correct_rule(const struct site *given, struct rule *rule)
{
	void *own_notes = NULL;
	const struct site site = with_notes(given, &own_notes);
	const struct isa *isa = state_of_site(&site);

	analysis_correct_rule(&site, isa, rule);
	mark_clone(&site, isa, rule);
	mark_state(isa, rule);
	pool_free_notes(own_notes);
}

static bool arm_find_frame_base(const struct site *site, const struct rule *rule, int32_t *above_sp)
{
	return analysis_find_frame_base(site, state_of_site(site), rule, above_sp);
}

const struct arch arch_arm = {
	.id = ARCH_ARM,
	.name = "arm",
	.name_patterns = { "arm*" }, /* arm64 is asked first */
	.word_size = 4,
	.instruction_alignment = 2,
	.direct_call_size = 4,
	.elf_machine = EM_ARM,
	.relocations = { .absolute_32 = R_ARM_ABS32,
			 .relative = R_ARM_RELATIVE,
			 .indirect = R_ARM_IRELATIVE },
	.has_mapping_symbols = true,
	.has_exidx = true,
	.kernel = { .runs_where_linked = true,
		    .has_stray_root = true,
		    .has_conditional_probes = true,
		    .breakpoint_length = 4 },
	.helper_page = { .start = 0xffff0000,
			 .end = 0xffff1000,
			 .helpers = arm_helpers,
			 .count = ARRAY_COUNT(arm_helpers) },
	.pc = ARM_PC,
	.sp = ARM_SP,
	.fp = ARM_FP,
	.link = ARM_LR,
	.has_link_register = true,
	.callee_saved = REGISTER_RANGE(4, ARM_FP),
	.has_thumb = true,
	.frame_records = RECORDS_NONE,
	.perf = { arm_registers, ARRAY_COUNT(arm_registers) },
	.call_arguments = { 0, 1, 2, 3, 4, 5 },
	.decode = arm_decode,
	.is_padding = arm_is_padding,
	.follows_call = arm_follows_call,
	.signal_rule = arm_signal_rule,
	.find_rule = arm_find_rule,
	.correct_rule = arm_correct_rule,
	.find_frame_base = arm_find_frame_base,
	.stub_slot = arm_stub_slot,
	.find_stubs = arm_find_stubs,
	.find_uses = arm_find_uses,
	.guess_starts = arm_guess_starts,
	.is_new_thread = is_new_thread,
	.free_notes = pool_free_notes,
};

static bool arm64_decode(const struct code *code, uint64_t address, bool thumb,
			 struct instruction *instruction)
{
	return !thumb && op_describe(&isa_a64, code, address, instruction);
}

static bool arm64_is_padding(struct cursor bytes, unsigned length)
{
	(void)length;
	return cursor_u32(&bytes) == 0xd503201f; /* nop */
}

static bool arm64_owns_perf_mask(uint64_t mask)
{
	return mask & REGISTER_BIT(ARM64_PC);
}

static bool arm64_follows_call(const struct code *code, uint64_t address, bool thumb)
{
	return !thumb && op_follows_call(&isa_a64, code, address);
}

/* glibc's table for its lazy resolver leaves out the two words that the PLT's header pushed. */
static bool returns_to_resolver(const struct site *site)
{
	const uint32_t pop_header = 0xa8c17bf1; /* ldp x17, x30, [sp], #16 */
	const unsigned reach = 16 * 4;

	for (unsigned ahead = 0; site->is_return && ahead < reach; ahead += 4)
		if (code_u32(&site->code, site->address + ahead) == pop_header)
			return true;
	return false;
}

static bool arm64_signal_rule(const struct site *site, struct rule *rule)
{
	return trampoline_find_rule(site, &isa_a64, rule) ||
	       (returns_to_resolver(site) &&
		analysis_look_ahead(site, &isa_a64, 0, rule) == OUTLOOK_RETURNS);
}

static bool arm64_find_rule(const struct site *site, struct rule *rule)
{
	const bool found = read_instructions(site, &isa_a64, rule) ||
			   follow_frame_record(site, &arch_arm64, rule);

	mark_clone(site, &isa_a64, rule);
	return found;
}

static void arm64_correct_rule(const struct site *site, struct rule *rule)
{
	analysis_correct_rule(site, &isa_a64, rule);
	mark_clone(site, &isa_a64, rule);
}

static bool arm64_find_frame_base(const struct site *site, const struct rule *rule,
				  int32_t *above_sp)
{
	return analysis_find_frame_base(site, &isa_a64, rule, above_sp);
}

static void arm64_guess_starts(const struct program *program, address_list *starts)
{
	starts_guess(&isa_a64, program, starts);
}

/* mov x8, #221; svc #0 */
static const uint8_t arm64_exec_call[] = { 0xa8, 0x1b, 0x80, 0xd2, 0x01, 0, 0, 0xd4 };

/* add x29, sp, #80 */
static const uint8_t hotspot_sets_frame[] = { 0xfd, 0x43, 0x01, 0x91 };
static const uint8_t mov_sp_to_x13[] = { 0xed, 0x03, 0x00, 0x91 };
static const uint8_t mov_sp_to_x19[] = { 0xf3, 0x03, 0x00, 0x91 };

static const struct hotspot_traits hotspot = {
	.bytecode_slot = -9,
	.bytecode = 22,
	.return_address = ARM64_LR,
	.senders = { { 13, { mov_sp_to_x13, sizeof mov_sp_to_x13 } },
		     { 19, { mov_sp_to_x19, sizeof mov_sp_to_x19 } } },
	.sets_frame = { hotspot_sets_frame, sizeof hotspot_sets_frame },
};

const struct arch arch_arm64 = {
	.id = ARCH_ARM64,
	.name = "arm64",
	.name_patterns = { "arm64", "aarch64" },
	.word_size = 8,
	.instruction_alignment = 4,
	.direct_call_size = 4,
	.v8_exit_size = 4,
	.elf_machine = EM_AARCH64,
	.relocations = { .absolute_32 = R_AARCH64_ABS32,
			 .absolute_64 = R_AARCH64_ABS64,
			 .relative = R_AARCH64_RELATIVE,
			 .indirect = R_AARCH64_IRELATIVE },
	.has_mapping_symbols = true,
	.kernel = { .has_modules_near_text = true,
		    .lacks_compat_uprobes = true,
		    .defers_cpu_timers = true,
		    .breakpoint_length = 4 },
	.pc = ARM64_PC,
	.sp = ARM64_SP,
	.fp = ARM64_FP,
	.link = ARM64_LR,
	.has_link_register = true,
	.callee_saved = REGISTER_RANGE(19, ARM64_FP),
	.pointer_mask = UINT64_MAX << 36, /* a kernel has 36, 39, 42, 47, 48 or 52 bits */
	.vector_length_register = ARM64_VG,
	.frame_records = RECORDS_ALWAYS,
	.perf = { arm64_registers, ARRAY_COUNT(arm64_registers) },
	.compat = ARCH_ARM,
	.compat_perf = { compat_registers, ARRAY_COUNT(compat_registers) },
	.owns_perf_mask = arm64_owns_perf_mask,
	.call_arguments = { 0, 1, 2, 3, 4, 5 },
	.exec_call = { arm64_exec_call, sizeof arm64_exec_call },
	.decode = arm64_decode,
	.is_padding = arm64_is_padding,
	.follows_call = arm64_follows_call,
	.signal_rule = arm64_signal_rule,
	.find_rule = arm64_find_rule,
	.correct_rule = arm64_correct_rule,
	.find_frame_base = arm64_find_frame_base,
	.stub_slot = arm64_stub_slot,
	.find_stubs = arm64_find_stubs,
	.guess_starts = arm64_guess_starts,
	.find_uses = arm64_find_uses,
	.patcher = &patcher_arm64,
	.is_new_thread = is_new_thread,
	.hotspot = &hotspot,
};
