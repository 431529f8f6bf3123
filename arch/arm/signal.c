#include "arch/arm/signal.h"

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
};

static const struct trampoline trampolines[] = {
	{ ARCH_ARM, ARM_R7, 119, ARM_REGISTERS_IN_UCONTEXT },		     /* sigreturn */
	{ ARCH_ARM, ARM_R7, 173, SIGINFO_SIZE + ARM_REGISTERS_IN_UCONTEXT }, /* rt_sigreturn */
	{ ARCH_ARM64, 8, 139, SIGINFO_SIZE + ARM64_REGISTERS_IN_UCONTEXT },
};

/* A trampoline is two instructions: one sets the number, and the next calls the kernel. */
static const struct trampoline *trampoline_at(const struct code *code, enum isa isa,
					      uint64_t address, uint64_t *call_at)
{
	struct op number, call;

	if (!op_decode(isa, code, address, &number) || number.kind != OP_ADD ||
	    number.rn != NO_REGISTER || !op_decode(isa, code, address + number.length, &call) ||
	    call.kind != OP_SYSTEM_CALL)
		return NULL;
	*call_at = address + number.length;
	for (size_t i = 0; i < ARRAY_COUNT(trampolines); i++)
		if (trampolines[i].arch == isa_arch(isa)->id &&
		    trampolines[i].number_register == number.rd &&
		    trampolines[i].system_call == number.value)
			return &trampolines[i];
	return NULL;
}

bool signal_find_rule(const struct site *site, enum isa isa, struct rule *rule)
{
	const struct arch *arch = isa_arch(isa);
	uint64_t call_at;
	const struct trampoline *found = trampoline_at(&site->code, isa, site->address, &call_at);

	for (unsigned back = 2; !found && !site->is_return && back <= 4; back += 2) {
		found = trampoline_at(&site->code, isa, site->address - back, &call_at);
		if (found && call_at != site->address)
			found = NULL;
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
