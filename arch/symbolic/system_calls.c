#include "arch/symbolic/system_calls.h"

enum {
	CALL_SIZE = 4,
	NUMBER_REACH = 40, /* from the instruction that sets a call's number to the call */
	TEST_REACH = 16,   /* from the end of a clone to the last branch on its result */
	CLONE3_OFFSET = 435,
};

static bool is_system_call(const struct site *site, const struct isa *isa, uint64_t address)
{
	struct op op;

	return op_decode(isa, &site->code, address, &op) && op.kind == OP_SYSTEM_CALL;
}

static bool sets_number(const struct op *op, const struct isa *isa)
{
	return op->kind == OP_ADD && op->rd == isa->system_calls.number_register &&
	       op->rn == NO_REGISTER;
}

static const struct signal_frame *trampoline_at(const struct site *site, const struct isa *isa,
						const struct signal_frame *frames, uint64_t start)
{
	struct op op;

	if (!op_decode(isa, &site->code, start, &op) || !sets_number(&op, isa) ||
	    !is_system_call(site, isa, start + op.length))
		return NULL;
	while (frames->system_call && frames->system_call != op.value)
		frames++;
	return frames->system_call ? frames : NULL;
}

bool system_calls_find_signal_rule(const struct site *site, const struct isa *isa,
				   const struct signal_frame *frames, struct rule *rule)
{
	const struct arch *arch = isa->arch;
	const struct signal_frame *frame = trampoline_at(site, isa, frames, site->address);

	if (!frame && !site->is_return) {
		/* Inside sigreturn, some registers are the handler's and some are restored. */
		if (trampoline_at(site, isa, frames, site->address - CALL_SIZE - CALL_SIZE)) {
			*rule = (struct rule){ .source = RULE_FROM_INSTRUCTIONS };
			return true;
		}
		frame = trampoline_at(site, isa, frames, site->address - CALL_SIZE);
	}
	if (!frame)
		return false;
	*rule = (struct rule){
		.source = RULE_FROM_TABLE,
		.flags = RULE_SIGNAL,
		.cfa = recover_load(arch->sp, frame->registers_at + 8 * arch->sp),
		.pc = recover_load(arch->sp, frame->pc_at),
	};
	for (int32_t number = 0; number < arch->pc; number++)
		if (number != arch->sp)
			rule_save(rule, (unsigned)number,
				  recover_load(arch->sp, frame->registers_at + 8 * number));
	rule_save(rule, arch->link, recover_load(arch->sp, frame->link_at));
	return true;
}

/* vfork is a clone too, but gives the child the stack that it is on. */
static bool clones_to_new_stack(const struct site *site, const struct isa *isa, uint64_t call)
{
	const struct arch *arch = isa->arch;
	bool clones = false;
	struct op op;

	for (unsigned back = isa->alignment; back <= NUMBER_REACH; back += isa->alignment) {
		if (!op_decode(isa, &site->code, call - back, &op))
			continue;
		if (op.kind == OP_ADD && op.rd == arch->call_arguments[1] && op.rn == arch->sp &&
		    !op.value)
			return false;
		clones |= sets_number(&op, isa) &&
			  (op.value == isa->system_calls.clone ||
			   op.value == isa->system_calls.first + CLONE3_OFFSET);
	}
	return clones;
}

static bool keeps_result(const struct site *site, const struct isa *isa, uint64_t from)
{
	const unsigned result = isa->system_calls.result_register;
	struct op op;

	for (; from < site->address; from += op.length)
		if (!op_decode(isa, &site->code, from, &op) || op.rd == result ||
		    op.clobbers & REGISTER_BIT(result) || op_transfers(&op, OP_LOAD, result) ||
		    (op.kind >= OP_CALL && op.condition == CONDITION_ALWAYS))
			return false;
	return from == site->address;
}

void system_calls_mark_clone(const struct site *site, const struct isa *isa, struct rule *rule)
{
	for (unsigned back = 0; !site->is_return && back <= TEST_REACH; back += isa->alignment) {
		const uint64_t end = site->address - back;

		if (is_system_call(site, isa, end - CALL_SIZE) && keeps_result(site, isa, end) &&
		    clones_to_new_stack(site, isa, end - CALL_SIZE))
			rule->flags |= RULE_CLONES;
	}
}

/* clone gives the child 0. The second argument is still the new stack, which a fork lacks. */
bool system_calls_is_new_thread(const struct isa *isa, const struct registers *registers)
{
	const unsigned result = isa->system_calls.result_register;
	const unsigned stack = isa->arch->call_arguments[1];

	return registers_has(registers, result) && !registers->value[result] &&
	       registers_has(registers, stack) && registers->value[stack];
}
