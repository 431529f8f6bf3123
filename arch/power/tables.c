/*
 * The table of little-endian 64-bit Power, with the ELFv2 ABI. There every frame begins with the
 * caller's sp, the back chain, and a callee saves its return address 16 bytes into its caller's
 * frame. So only an interrupted function needs a table, and instructions are read only for where
 * they lead.
 */
#include "arch/power/isa.h"
#include "arch/symbolic/analysis.h"
#include "arch/symbolic/system_calls.h"

#include <elf.h>

enum {
	LINK_COLUMN = 65,
	LINK_IN_REGISTERS = 36, /* of the kernel's struct pt_regs, which perf follows */
	LINK_SLOT = 16,
	CONTEXT_AT = 232, /* in a ucontext_t */
	SIGNAL_FRAME_SIZE = 128,
	LONGJMP_SIZE_LIMIT = 1024,

	OPCODE_X = 31,
	OPCODE_LD = 58,
	EXTENDED_XOR = 316,
	EXTENDED_OR = 444,

	/* The upper halves of instructions. */
	ADDIS_R12_R2 = 0x3d82,
	LD_R12_R2 = 0xe982,
	LD_R12_R12 = 0xe98c,
	STDU_R1_R1 = 0xf821,
};

static const uint32_t SAVE_TOC = 0xf8410018, MTCTR_R12 = 0x7d8903a6, BCTR = 0x4e800420;
static const uint32_t MFLR = 0x7c0802a6, MTLR = 0x7c0803a6, REGISTER_FIELD = 0x03e00000;
static const uint32_t NOP = 0x60000000, GROUP_END = 0x60420000;
static const uint32_t POP_SIGNAL_FRAME = 0x38210000 | SIGNAL_FRAME_SIZE; /* addi r1, r1, 128 */

static const struct perf_register registers[] = {
	SAME_FIVE(0),
	SAME_FIVE(5),
	SAME_NUMBER(10),
	SAME_NUMBER(11),
	SAME_NUMBER(12),
	SAME_FIVE(14),
	SAME_FIVE(19),
	SAME_FIVE(24),
	SAME_NUMBER(29),
	SAME_NUMBER(30),
	SAME_NUMBER(31),
	SAME_NUMBER(POWER_PC),
	{ LINK_IN_REGISTERS, POWER_LR },
};

static const struct signal_frame signal_frames[] = {
	{ .system_call = 172,
	  .registers_at = CONTEXT_AT,
	  .pc_at = CONTEXT_AT + 8 * POWER_PC,
	  .link_at = CONTEXT_AT + 8 * LINK_IN_REGISTERS },
	{ 0 },
};

static bool decode(const struct code *code, uint64_t address, bool thumb,
		   struct instruction *instruction)
{
	return !thumb && op_describe(&isa_power, code, address, instruction);
}

static bool is_padding(struct cursor bytes, unsigned length)
{
	const uint32_t word = cursor_u32(&bytes);

	return length == 4 && (!word || word == NOP || word == GROUP_END);
}

static bool follows_call(const struct code *code, uint64_t address, bool thumb)
{
	return !thumb && op_follows_call(&isa_power, code, address);
}

/* The trampoline first pops the frame that the kernel made for the handler to save lr in. */
static bool signal_rule(const struct site *site, struct rule *rule)
{
	struct site popped = *site;

	if (code_u32(&site->code, site->address) != POP_SIGNAL_FRAME)
		return system_calls_find_signal_rule(site, &isa_power, signal_frames, rule);
	popped.address += 4;
	popped.is_return = true;
	if (!system_calls_find_signal_rule(&popped, &isa_power, signal_frames, rule))
		return false;
	rule->cfa.offset += SIGNAL_FRAME_SIZE;
	rule->pc.offset += SIGNAL_FRAME_SIZE;
	for (unsigned i = 0; i < rule->saved_count; i++)
		rule->saved[i].offset += SIGNAL_FRAME_SIZE;
	return true;
}

/* A linker's stub: std r2, 24(r1); perhaps addis r12, r2, HIGH; ld r12; mtctr r12; bctr */
static bool is_in_stub(const struct site *site)
{
	uint64_t at = site->address;

	if (code_u32(&site->code, at) == SAVE_TOC)
		at += 4;
	if (code_u32(&site->code, at) >> 16 == ADDIS_R12_R2)
		at += 4;
	for (unsigned back = 0; back <= 8; back += 4) {
		const uint32_t load = code_u32(&site->code, at - back) >> 16;

		if ((load == LD_R12_R2 || load == LD_R12_R12) &&
		    code_u32(&site->code, at - back + 4) == MTCTR_R12 &&
		    code_u32(&site->code, at - back + 8) == BCTR)
			return true;
	}
	return false;
}

static bool find_rule(const struct site *site, struct rule *rule)
{
	struct rule unused;

	*rule = (struct rule){ .source = RULE_FROM_INSTRUCTIONS };
	/* The code in which clone() starts a thread calls its function, and then exits. */
	if (analysis_is_in_entry(site, &isa_power, 0) ||
	    (site->is_return &&
	     analysis_look_ahead(site, &isa_power, 0, &unused) == OUTLOOK_EXITS)) {
		rule->flags = RULE_ROOT;
		return true;
	}
	if (!site->is_return) {
		rule->cfa = recover_sum(POWER_SP, 0);
		rule->pc = recover_sum(POWER_LR, 0);
		return is_in_stub(site);
	}
	rule->cfa = recover_load(POWER_SP, 0);
	rule->pc = recover_load(RULE_CFA, LINK_SLOT);
	for (unsigned number = POWER_R14; number <= POWER_FP; number++)
		rule_save(rule, number, recover_nothing());
	return true;
}

/* ld r1 from elsewhere than the back chain; xor or mr to r1; or mtlr */
static bool sets_sp_or_link(uint32_t word)
{
	const unsigned opcode = word >> 26, extended = bits(word, 10, 1);

	if (opcode == OPCODE_LD)
		return bits(word, 25, 21) == POWER_SP && bits(word, 20, 16) != POWER_SP;
	return (word & ~REGISTER_FIELD) == MTLR ||
	       (opcode == OPCODE_X && (extended == EXTENDED_XOR || extended == EXTENDED_OR) &&
		bits(word, 20, 16) == POWER_SP && bits(word, 25, 21) != POWER_SP);
}

/* longjmp keeps a leaf's row, while it sets sp and lr to those of where it is going. */
static bool is_in_longjmp(const struct site *site)
{
	if (site->address - site->function_start > LONGJMP_SIZE_LIMIT)
		return false;
	for (uint64_t at = site->function_start; at < site->address; at += 4) {
		const uint32_t word = code_u32(&site->code, at);

		if ((word & ~REGISTER_FIELD) == MFLR || word >> 16 == STDU_R1_R1)
			return false;
		if (sets_sp_or_link(word))
			return true;
	}
	return false;
}

/* _start has a table like any function's, though nothing called it. */
static void correct_rule(const struct site *site, struct rule *rule)
{
	if (analysis_is_in_entry(site, &isa_power, 0) && site->function_start == site->entry)
		*rule = (struct rule){ .flags = RULE_ROOT };
	else if (rule->pc.kind == RECOVER_SUM && is_in_longjmp(site))
		rule->pc = recover_nothing();
}

const struct arch arch_ppc64el = {
	.id = ARCH_PPC64EL,
	.name = "ppc64el",
	.name_patterns = { "ppc64el", "ppc64le" },
	.word_size = 8,
	.instruction_alignment = 4,
	.direct_call_size = 4,
	.elf_machine = EM_PPC64,
	.shares_elf_machine = true,
	.relocations = { .absolute_32 = R_PPC64_ADDR32,
			 .absolute_64 = R_PPC64_ADDR64,
			 .relative = R_PPC64_RELATIVE,
			 .indirect = R_PPC64_IRELATIVE },
	.kernel = { .breakpoint_length = 4, .has_dumps_since = "4.7" },
	.pc = POWER_PC,
	.sp = POWER_SP,
	.fp = POWER_FP,
	.link = POWER_LR,
	.link_column = LINK_COLUMN,
	.exception_register = POWER_R3,
	.has_link_register = true,
	.has_back_chain = true,
	.callee_saved = REGISTER_RANGE(POWER_R14, POWER_FP),
	.frame_records = RECORDS_NONE,
	.perf = { registers, ARRAY_COUNT(registers) },
	.call_arguments = { 3, 4, 5, 6, 7, 8 },
	.decode = decode,
	.is_padding = is_padding,
	.follows_call = follows_call,
	.signal_rule = signal_rule,
	.find_rule = find_rule,
	.correct_rule = correct_rule,
};
