/* The table of little-endian MIPS32, with the o32 ABI. */
#include "arch/mips/isa.h"
#include "arch/symbolic/analysis.h"
#include "arch/symbolic/hooks.h"
#include "arch/symbolic/starts.h"
#include "arch/symbolic/system_calls.h"

#include <elf.h>

enum {
	BRANCH_SIZE = 8,	       /* with its delay slot */
	CONTEXT_AT = 24,	       /* after room for arguments */
	RT_CONTEXT_AT = 24 + 128 + 24, /* and after a siginfo_t, inside a ucontext_t */
};

/* The kernel has the pc in the place of $0, and refuses to give $26 and $27. */
static const struct perf_register registers[] = {
	{ 0, MIPS_PC }, SAME_FIVE(1),	 SAME_FIVE(6),	  SAME_FIVE(11),   SAME_FIVE(16),
	SAME_FIVE(21),	SAME_NUMBER(28), SAME_NUMBER(29), SAME_NUMBER(30), SAME_NUMBER(31),
};

#define SIGNAL_FRAME(number, at)                                                                   \
	{                                                                                          \
		.system_call = (number), .pc_at = (at) + 8, .registers_at = (at) + 16,             \
		.link_at = (at) + 16 + 8 * MIPS_RA                                                 \
	}

static const struct signal_frame signal_frames[] = {
	SIGNAL_FRAME(4119, CONTEXT_AT),
	SIGNAL_FRAME(4193, RT_CONTEXT_AT),
	{ 0 },
};

/* A branch and its delay slot count as one instruction, since nothing may come between them. */
static bool decode(const struct code *code, uint64_t address, bool thumb,
		   struct instruction *instruction)
{
	const uint32_t word = code_u32(code, address);
	const bool is_branch = mips_has_delay_slot(word);

	if (thumb || !op_describe(&isa_mips, code, address + (is_branch ? 4 : 0), instruction))
		return false;
	if (is_branch)
		instruction->length = BRANCH_SIZE;
	else if (mips_has_delay_slot(code_u32(code, address - 4)))
		*instruction = (struct instruction){ .length = 4 };
	return true;
}

static bool is_padding(struct cursor bytes, unsigned length)
{
	return length == 4 && !cursor_u32(&bytes);
}

static bool follows_call(const struct code *code, uint64_t address, bool thumb)
{
	return !thumb && op_follows_call(&isa_mips, code, address);
}

/* glibc's makecontext() has its function return to: move gp, s1; beqz s0; move a0, zero */
static bool is_coroutine_root(const struct site *site)
{
	const uint32_t either_move = ~UINT32_C(4); /* addu or or */

	return (code_u32(&site->code, site->address) & either_move) == 0x0220e021 &&
	       code_u32(&site->code, site->address + 4) >> 16 == 0x1200 &&
	       (code_u32(&site->code, site->address + 8) & either_move) == 0x00002021;
}

static bool signal_rule(const struct site *site, struct rule *rule)
{
	if (is_coroutine_root(site)) {
		*rule = (struct rule){ .source = RULE_FROM_INSTRUCTIONS, .flags = RULE_ROOT };
		return true;
	}
	return system_calls_find_signal_rule(site, &isa_mips, signal_frames, rule);
}

static bool find_rule(const struct site *site, struct rule *rule)
{
	return hooks_find_rule(site, &isa_mips, rule);
}

static void correct_rule(const struct site *site, struct rule *rule)
{
	hooks_correct_rule(site, &isa_mips, rule);
}

static bool find_frame_base(const struct site *site, const struct rule *rule, int32_t *above_sp)
{
	return analysis_find_frame_base(site, &isa_mips, rule, above_sp);
}

static void guess_starts(const struct program *program, address_list *starts)
{
	starts_guess(&isa_mips, program, starts);
}

static bool is_new_thread(const struct registers *values)
{
	return system_calls_is_new_thread(&isa_mips, values);
}

/* li v0, 4011; syscall */
static const uint8_t exec_call[] = { 0xab, 0x0f, 0x02, 0x24, 0x0c, 0, 0, 0 };

const struct arch arch_mipsel = {
	.id = ARCH_MIPSEL,
	.name = "mipsel",
	.name_patterns = { "mipsel", "mips" },
	.word_size = 4,
	.instruction_alignment = 4,
	.direct_call_size = BRANCH_SIZE,
	.elf_machine = EM_MIPS,
	.shares_elf_machine = true,
	.relocations = { .absolute_32 = R_MIPS_32, .relative = R_MIPS_REL32 },
	.kernel = { .breakpoint_length = 4, .has_dumps_since = "5.13" },
	.pc = MIPS_PC,
	.sp = MIPS_SP,
	.fp = MIPS_FP,
	.link = MIPS_RA,
	.exception_register = MIPS_A0,
	.has_link_register = true,
	.callee_saved = REGISTER_RANGE(MIPS_S0, MIPS_S7) | REGISTER_BIT(MIPS_FP),
	.frame_records = RECORDS_NONE,
	.perf = { registers, ARRAY_COUNT(registers) },
	/* The last two are on the stack, and go to registers that no rule reads. */
	.call_arguments = { 4, 5, 6, 7, 26, 27 },
	.exec_call = { exec_call, sizeof exec_call },
	.decode = decode,
	.is_padding = is_padding,
	.follows_call = follows_call,
	.signal_rule = signal_rule,
	.find_rule = find_rule,
	.correct_rule = correct_rule,
	.find_frame_base = find_frame_base,
	.guess_starts = guess_starts,
	.is_new_thread = is_new_thread,
};
