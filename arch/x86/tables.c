/* The tables of x86-64 and i386. */
#include "arch/patch.h"
#include "arch/x86/analysis.h"
#include "arch/x86/decode.h"
#include "arch/x86/stubs.h"
#include "arch/x86/uses.h"

#include <elf.h>

/* The kernel's enum perf_event_x86_regs, which both share. */
enum {
	PERF_AX,
	PERF_BX,
	PERF_CX,
	PERF_DX,
	PERF_SI,
	PERF_DI,
	PERF_BP,
	PERF_SP,
	PERF_IP,
	PERF_R8 = 16,
};

static const struct perf_register registers_64[] = {
	{ PERF_AX, 0 },	     { PERF_DX, 1 },	  { PERF_CX, 2 },      { PERF_BX, 3 },
	{ PERF_SI, 4 },	     { PERF_DI, 5 },	  { PERF_BP, 6 },      { PERF_SP, 7 },
	{ PERF_R8, 8 },	     { PERF_R8 + 1, 9 },  { PERF_R8 + 2, 10 }, { PERF_R8 + 3, 11 },
	{ PERF_R8 + 4, 12 }, { PERF_R8 + 5, 13 }, { PERF_R8 + 6, 14 }, { PERF_R8 + 7, 15 },
	{ PERF_IP, 16 },
};

static const struct perf_register registers_32[] = {
	{ PERF_AX, 0 }, { PERF_CX, 1 }, { PERF_DX, 2 }, { PERF_BX, 3 }, { PERF_SP, 4 },
	{ PERF_BP, 5 }, { PERF_SI, 6 }, { PERF_DI, 7 }, { PERF_IP, 8 },
};

static bool decode(const struct code *code, uint64_t address, bool is_64, struct instruction *out)
{
	struct x86_instruction x86;

	if (!x86_measure(code_cursor(code, address), is_64, &x86))
		return false;
	*out = x86_flow(&x86, address, is_64);
	return true;
}

static bool decode_64(const struct code *code, uint64_t address, bool thumb,
		      struct instruction *instruction)
{
	(void)thumb;
	return decode(code, address, true, instruction);
}

static bool follows_call_64(const struct code *code, uint64_t address, bool thumb)
{
	(void)thumb;
	return x86_follows_call(code, address, true);
}

static bool signal_rule_64(const struct site *site, struct rule *rule)
{
	return x86_signal_rule(&arch_x86_64, site, rule);
}

static bool find_rule_64(const struct site *site, struct rule *rule)
{
	return x86_find_rule(&arch_x86_64, site, rule);
}

static bool find_frame_base_64(const struct site *site, const struct rule *rule, int32_t *above_sp)
{
	return x86_find_frame_base(&arch_x86_64, site, rule, above_sp);
}

static bool decode_32(const struct code *code, uint64_t address, bool thumb,
		      struct instruction *instruction)
{
	(void)thumb;
	return decode(code, address, false, instruction);
}

static bool follows_call_32(const struct code *code, uint64_t address, bool thumb)
{
	(void)thumb;
	return x86_follows_call(code, address, false);
}

static bool signal_rule_32(const struct site *site, struct rule *rule)
{
	return x86_signal_rule(&arch_i386, site, rule);
}

static bool find_rule_32(const struct site *site, struct rule *rule)
{
	return x86_find_rule(&arch_i386, site, rule);
}

static bool find_frame_base_32(const struct site *site, const struct rule *rule, int32_t *above_sp)
{
	return x86_find_frame_base(&arch_i386, site, rule, above_sp);
}

static bool is_padding(struct cursor bytes, bool is_64)
{
	uint8_t byte = cursor_u8(&bytes);

	while (byte == 0x66 || byte == 0x2e) /* prefixes */
		byte = cursor_u8(&bytes);
	if (byte == 0x8d && !is_64)
		return (cursor_u8(&bytes) & 0x38) == 0x30; /* lea into %esi */
	return byte == 0x90 || byte == 0xcc || (byte == 0x0f && cursor_u8(&bytes) == 0x1f);
}

static bool is_padding_64(struct cursor bytes, unsigned length)
{
	(void)length;
	return is_padding(bytes, true);
}

static bool is_padding_32(struct cursor bytes, unsigned length)
{
	(void)length;
	return is_padding(bytes, false);
}

/* Its last register is r15. */
static bool owns_perf_mask_64(uint64_t mask)
{
	return mask >> (PERF_R8 + 7) == 1;
}

/* clone gives the child 0. */
static bool is_new_thread(const struct registers *registers)
{
	return registers_has(registers, 0) && !registers->value[0];
}

/* mov $59, %eax; syscall */
static const uint8_t exec_call_64[] = { 0xb8, 0x3b, 0, 0, 0, 0x0f, 0x05 };

/* push %rax; push %rbp; mov %rsp, %rbp */
static const uint8_t hotspot_sets_frame[] = { 0x50, 0x55, 0x48, 0x8b, 0xec };
static const uint8_t mov_sp_to_r13[] = { 0x4c, 0x8b, 0xec };
static const uint8_t lea_above_sp_to_r13[] = { 0x4c, 0x8d, 0x6c, 0x24, 0x08 };

static const struct hotspot_traits hotspot = {
	.bytecode_slot = -8,
	.bytecode = 13,
	.return_address = 0,
	.senders = { { 13, { mov_sp_to_r13, sizeof mov_sp_to_r13 } },
		     { 13, { lea_above_sp_to_r13, sizeof lea_above_sp_to_r13 } } },
	.sets_frame = { hotspot_sets_frame, sizeof hotspot_sets_frame },
};

const struct arch arch_x86_64 = {
	.id = ARCH_X86_64,
	.name = "x86_64",
	.name_patterns = { "x86_64", "amd64" },
	.word_size = 8,
	.instruction_alignment = 1,
	.direct_call_size = 5,
	.v8_exit_size = 4,
	.elf_machine = EM_X86_64,
	.relocations = { .absolute_32 = R_X86_64_32,
			 .absolute_64 = R_X86_64_64,
			 .relative = R_X86_64_RELATIVE,
			 .indirect = R_X86_64_IRELATIVE },
	.branches_count_from_end = true,
	.kernel = { .defers_cpu_timers = true,
		    .precise_samples_skid = true,
		    .breakpoint_length = 8 },
	.pc = 16,
	.sp = 7,
	.fp = 6,
	.link = 16,
	.callee_saved = REGISTER_BIT(3) | REGISTER_BIT(6) | REGISTER_BIT(12) | REGISTER_BIT(13) |
			REGISTER_BIT(14) | REGISTER_BIT(15),
	.frame_records = RECORDS_IF_CFA_FROM_FP,
	.table_faults =
		TABLES_OMIT_LOADER_ENTRY | TABLES_END_THROW_EARLY | TABLES_OMIT_GO_FRAME_RECORD,
	.perf = { registers_64, ARRAY_COUNT(registers_64) },
	.compat = ARCH_I386,
	.compat_perf = { registers_32, ARRAY_COUNT(registers_32) },
	.owns_perf_mask = owns_perf_mask_64,
	.call_arguments = { 5, 4, 1, 10, 8, 9 },
	.exec_call = { exec_call_64, sizeof exec_call_64 },
	.decode = decode_64,
	.is_padding = is_padding_64,
	.follows_call = follows_call_64,
	.signal_rule = signal_rule_64,
	.find_rule = find_rule_64,
	.find_frame_base = find_frame_base_64,
	.find_stubs = x86_64_find_stubs,
	.find_uses = x86_64_find_uses,
	.named_slots = x86_64_named_slots,
	.hotspot = &hotspot,
	.patcher = &patcher_x86_64,
	.is_new_thread = is_new_thread,
};

const struct arch arch_i386 = {
	.id = ARCH_I386,
	.name = "i386",
	.name_patterns = { "i[3-6]86", "x86" },
	.word_size = 4,
	.packs_wide_integers = true,
	.instruction_alignment = 1,
	.direct_call_size = 5,
	.elf_machine = EM_386,
	.relocations = { .absolute_32 = R_386_32,
			 .relative = R_386_RELATIVE,
			 .indirect = R_386_IRELATIVE },
	.branches_count_from_end = true,
	.kernel = { .precise_samples_skid = true, .breakpoint_length = 4 },
	.pc = 8,
	.sp = 4,
	.fp = 5,
	.link = 8,
	.callee_saved = REGISTER_BIT(3) | REGISTER_BIT(5) | REGISTER_BIT(6) | REGISTER_BIT(7),
	.frame_records = RECORDS_IF_CFA_FROM_FP,
	.table_faults = TABLES_OMIT_LOADER_ENTRY | TABLES_END_THROW_EARLY | TABLES_SHARE_ROOT_ROW,
	.perf = { registers_32, ARRAY_COUNT(registers_32) },
	.call_arguments = { 3, 1, 2, 6, 7, 5 },
	.decode = decode_32,
	.is_padding = is_padding_32,
	.follows_call = follows_call_32,
	.signal_rule = signal_rule_32,
	.find_rule = find_rule_32,
	.find_frame_base = find_frame_base_32,
	.find_stubs = i386_find_stubs,
	.find_uses = i386_find_uses,
	.named_slots = i386_named_slots,
	.is_new_thread = is_new_thread,
};
