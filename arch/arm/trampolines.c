#include "arch/arm/trampolines.h"

struct trampoline {
	enum arch_id arch;
	uint8_t number_register;
	int32_t system_call;
	int32_t registers_at; /* from sp, where the kernel's struct sigcontext has the first */
};

enum {
	SIGINFO_SIZE = 128,
	ARM_REGISTERS_IN_UCONTEXT = 32,
	ARM64_REGISTERS_IN_UCONTEXT = 184,
	ARM_CLONE = 120,
	ARM64_CLONE = 220,
	CLONE3 = 435,
	CLONE_NUMBER_REACH = 40,
	THREAD_CALL_REACH = 48,
};

static const struct trampoline trampolines[] = {
	{ ARCH_ARM, ARM_R7, 119, ARM_REGISTERS_IN_UCONTEXT },		     /* sigreturn */
	{ ARCH_ARM, ARM_R7, 173, SIGINFO_SIZE + ARM_REGISTERS_IN_UCONTEXT }, /* rt_sigreturn */
	{ ARCH_ARM64, 8, 139, SIGINFO_SIZE + ARM64_REGISTERS_IN_UCONTEXT },
};

/* A trampoline is two instructions: one sets the number, and the next calls the kernel. */
static const struct trampoline *trampoline_at(const struct code *code, const struct isa *isa,
					      uint64_t address, uint64_t *call_at)
{
	struct op number, call;

	if (!op_decode(isa, code, address, &number) || number.kind != OP_ADD ||
	    number.rn != NO_REGISTER || !op_decode(isa, code, address + number.length, &call) ||
	    call.kind != OP_SYSTEM_CALL)
		return NULL;
	*call_at = address + number.length;
	for (size_t i = 0; i < ARRAY_COUNT(trampolines); i++)
		if (trampolines[i].arch == isa->arch->id &&
		    trampolines[i].number_register == number.rd &&
		    trampolines[i].system_call == number.value)
			return &trampolines[i];
	return NULL;
}

/* Three words from `start`, which is relative to the return address; the masks drop targets. */
static const struct {
	const struct isa *isa;
	int32_t start;
	uint32_t words[3], masks[3];
} roots[] = {
	/* What glibc's makecontext returns to: test the next context, then setcontext or exit. */
	{ &isa_a32, 0, { 0xe1b00004, 0x1a000000, 0xea000000 }, { ~0u, 0xff000000, 0xff000000 } },
	{ &isa_a64, 0, { 0xaa1303e0, 0xb5000000, 0x14000000 }, { ~0u, 0xff00001f, 0xfc000000 } },
	{ &isa_a64,
	  4,
	  { 0xaa1303e0, 0xb5000000, 0x14000000 },
	  { ~0u, 0xff00001f, 0xfc000000 } }, /* after a bti */
	/* Go's runtime.goexit: a move of the first register to itself, and a call. */
	{ &isa_a32, -4, { 0xe1a00000, 0xeb000000, 0xe1a00000 }, { ~0u, 0xff000000, ~0u } },
	{ &isa_a64, -4, { 0xaa0003e0, 0x94000000, 0 }, { ~0u, 0xfc000000, 0 } },
};

static bool is_root(const struct site *site, const struct isa *isa)
{
	for (size_t i = 0; i < ARRAY_COUNT(roots); i++) {
		struct cursor cursor =
			code_cursor(&site->code, address_plus(site->address, roots[i].start));
		bool matches = roots[i].isa == isa;

		for (size_t word = 0; word < ARRAY_COUNT(roots[i].words); word++)
			matches &= (cursor_u32(&cursor) & roots[i].masks[word]) ==
				   roots[i].words[word];
		if (matches)
			return !op_follows_call(isa, &site->code, site->address);
	}
	return false;
}

/* Inside sigreturn, some registers are the handler's and some are restored already. */
static bool is_in_sigreturn(const struct site *site, const struct isa *isa)
{
	const unsigned call_length = isa->alignment;
	uint64_t call_at;

	for (unsigned back = 2 * call_length; !site->is_return && back <= 4 + call_length;
	     back += 2)
		if (trampoline_at(&site->code, isa, site->address - back, &call_at) &&
		    call_at + call_length == site->address)
			return true;
	return false;
}

static bool sets_clone_number(const struct code *code, const struct isa *isa, uint64_t address)
{
	struct op op;

	if (!op_decode(isa, code, address, &op) || op.rd != (isa == &isa_a64 ? 8 : ARM_R7))
		return false;

	const int32_t number = op.kind == OP_LITERAL ? (int32_t)code_u32(code, op.target)
			       : op.kind == OP_ADD && op.rn == NO_REGISTER ? op.value
									   : 0;

	return number == (isa == &isa_a64 ? ARM64_CLONE : ARM_CLONE) || number == CLONE3;
}

/* Whether the instruction tests the first register against zero: cmp, tst or cbz. */
static bool tests_result(const struct code *code, const struct isa *isa, uint64_t address)
{
	const uint32_t word = code_u32(code, address);

	if (isa->is_thumb)
		return (uint16_t)word == 0x2800 || (uint16_t)word == 0x4200 ||
		       (word & 0xf507) == 0xb100;
	if (isa == &isa_a32)
		return word == 0xe3500000 || word == 0xe1100000;
	return (word & 0x7fffffff) == 0x7100001f || (word & 0x7e00001f) == 0x34000000;
}

bool trampoline_follows_clone(const struct site *site, const struct isa *isa)
{
	const struct code *code = &site->code;
	const unsigned unit = isa->alignment;
	struct op op;

	/* The site is the test of the result, or the branch on it. */
	for (uint64_t test = site->address; !site->is_return && site->address - test <= unit;
	     test -= unit) {
		if (!tests_result(code, isa, test) || !op_decode(isa, code, test - unit, &op) ||
		    op.kind != OP_SYSTEM_CALL)
			continue;
		for (unsigned back = 2 * unit; back <= CLONE_NUMBER_REACH; back += unit)
			if (sets_clone_number(code, isa, test - back))
				return true;
	}
	return false;
}

bool trampoline_starts_thread(const struct site *site, const struct isa *isa)
{
	struct site before = *site;

	before.is_return = false;
	for (unsigned back = 4; site->is_return && back <= THREAD_CALL_REACH;
	     back += isa->alignment) {
		before.address = site->address - back;
		if (trampoline_follows_clone(&before, isa))
			return true;
		if (op_follows_call(isa, &site->code, before.address))
			break;
	}
	return false;
}

bool trampoline_find_rule(const struct site *site, const struct isa *isa, struct rule *rule)
{
	if (is_in_sigreturn(site, isa)) {
		*rule = (struct rule){ .source = RULE_FROM_INSTRUCTIONS };
		return true;
	}

	const struct arch *arch = isa->arch;
	uint64_t call_at;
	const struct trampoline *found = trampoline_at(&site->code, isa, site->address, &call_at);

	for (unsigned back = 2; !found && !site->is_return && back <= 4; back += 2) {
		found = trampoline_at(&site->code, isa, site->address - back, &call_at);
		if (found && call_at != site->address)
			found = NULL;
	}
	if (!found && site->is_return && is_root(site, isa)) {
		rule->flags = RULE_ROOT;
		return true;
	}
	if (!found)
		return false;

	/* The kernel stores registers in the order of their DWARF numbers, ending with the pc. */
	*rule = (struct rule){
		.source = RULE_FROM_TABLE,
		.flags = RULE_SIGNAL,
		.cfa = recover_load(arch->sp, found->registers_at + arch->sp * arch->word_size),
		.pc = recover_load(arch->sp, found->registers_at + arch->pc * arch->word_size),
	};
	for (int32_t number = 0; number < arch->pc; number++)
		if (number != arch->sp)
			rule_save(rule, (unsigned)number,
				  recover_load(arch->sp,
					       found->registers_at + number * arch->word_size));
	return true;
}
