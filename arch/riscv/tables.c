/* The table of 64-bit RISC-V. */
#include "arch/riscv/isa.h"
#include "arch/symbolic/analysis.h"
#include "arch/symbolic/hooks.h"
#include "arch/symbolic/starts.h"
#include "arch/symbolic/system_calls.h"

#include <elf.h>

enum {
	/* Older elf.h lacks these. */
	MACHINE_RISCV = 243,
	RELOCATION_32 = 1,
	RELOCATION_64 = 2,
	RELOCATION_RELATIVE = 3,
	RELOCATION_IRELATIVE = 58,

	STUB_SIZE = 16,
	CONTEXT_AT = 128 + 176, /* after a siginfo_t, inside a ucontext_t */
};

/* The kernel has the pc in the place of x0, here and in a signal's frame. */
static const struct perf_register registers[] = {
	{ 0, RISCV_PC }, SAME_FIVE(1),	SAME_FIVE(6),  SAME_FIVE(11),
	SAME_FIVE(16),	 SAME_FIVE(21), SAME_FIVE(26), SAME_NUMBER(31),
};

static const struct signal_frame signal_frames[] = {
	{ .system_call = 139,
	  .registers_at = CONTEXT_AT,
	  .pc_at = CONTEXT_AT,
	  .link_at = CONTEXT_AT + 8 * RISCV_RA },
	{ 0 },
};

static bool decode(const struct code *code, uint64_t address, bool thumb,
		   struct instruction *instruction)
{
	return !thumb && op_describe(&isa_riscv64, code, address, instruction);
}

/* c.nop, nop, and the zeroes that a linker leaves */
static bool is_padding(struct cursor bytes, unsigned length)
{
	return length == 2 ? cursor_u16(&bytes) <= 1 : cursor_u32(&bytes) == 0x13;
}

static bool follows_call(const struct code *code, uint64_t address, bool thumb)
{
	return !thumb && op_follows_call(&isa_riscv64, code, address);
}

static bool signal_rule(const struct site *site, struct rule *rule)
{
	return system_calls_find_signal_rule(site, &isa_riscv64, signal_frames, rule);
}

static bool find_rule(const struct site *site, struct rule *rule)
{
	return (site->is_return || !riscv_is_in_shared_code(&site->code, site->address)) &&
	       hooks_find_rule(site, &isa_riscv64, rule);
}

static void correct_rule(const struct site *site, struct rule *rule)
{
	/* libgcc's table there does not lead back to the function. */
	if (riscv_is_in_shared_code(&site->code, site->address))
		*rule = (struct rule){ .source = RULE_FROM_INSTRUCTIONS };
	else
		hooks_correct_rule(site, &isa_riscv64, rule);
}

static bool find_frame_base(const struct site *site, const struct rule *rule, int32_t *above_sp)
{
	return analysis_find_frame_base(site, &isa_riscv64, rule, above_sp);
}

/* auipc t3, HIGH; ld t3, LOW(t3); jalr t1, t3; nop */
static bool stub_slot(const struct code *code, uint64_t address, uint64_t *slot)
{
	const uint32_t high = code_u32(code, address), load = code_u32(code, address + 4);

	*slot = riscv_paired_address(address, high, load);
	return bits(high, 11, 0) == 0xe17 && bits(load, 19, 0) == 0xe3e03 &&
	       code_u32(code, address + 8) == 0x000e0367;
}

static void find_stubs(struct stub_scan *scan)
{
	for (uint64_t at = scan->code.address; code_contains(&scan->code, at); at += STUB_SIZE) {
		struct plt_stub stub = { .start = at, .end = at + STUB_SIZE };

		if (stub_slot(&scan->code, at, &stub.slot))
			scan->add(scan, stub);
	}
}

static void guess_starts(const struct program *program, address_list *starts)
{
	starts_guess(&isa_riscv64, program, starts);
}

static bool is_new_thread(const struct registers *values)
{
	return system_calls_is_new_thread(&isa_riscv64, values);
}

/* li a7, 221; ecall */
static const uint8_t exec_call[] = { 0x93, 0x08, 0xd0, 0x0d, 0x73, 0, 0, 0 };

const struct arch arch_riscv64 = {
	.id = ARCH_RISCV64,
	.name = "riscv64",
	.name_patterns = { "riscv64" },
	.word_size = 8,
	.instruction_alignment = 2,
	.direct_call_size = 4,
	.elf_machine = MACHINE_RISCV,
	.shares_elf_machine = true,
	.relocations = { .absolute_32 = RELOCATION_32,
			 .absolute_64 = RELOCATION_64,
			 .relative = RELOCATION_RELATIVE,
			 .indirect = RELOCATION_IRELATIVE },
	.has_mapping_symbols = true,
	.kernel = { .breakpoint_length = 4, .has_dumps_since = "5.4" },
	.pc = RISCV_PC,
	.sp = RISCV_SP,
	.fp = RISCV_FP,
	.link = RISCV_RA,
	.exception_register = RISCV_A0,
	.has_link_register = true,
	.callee_saved = REGISTER_RANGE(RISCV_FP, RISCV_S1) | REGISTER_RANGE(RISCV_S2, RISCV_S11),
	.frame_records = RECORDS_NONE,
	.perf = { registers, ARRAY_COUNT(registers) },
	.call_arguments = { 10, 11, 12, 13, 14, 15 },
	.exec_call = { exec_call, sizeof exec_call },
	.decode = decode,
	.is_padding = is_padding,
	.follows_call = follows_call,
	.signal_rule = signal_rule,
	.find_rule = find_rule,
	.correct_rule = correct_rule,
	.find_frame_base = find_frame_base,
	.stub_slot = stub_slot,
	.find_stubs = find_stubs,
	.guess_starts = guess_starts,
	.is_new_thread = is_new_thread,
};
