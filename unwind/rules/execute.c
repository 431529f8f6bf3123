#include "unwind/rules/execute.h"

#include "unwind/rules/expression.h"

enum {
	POPPED_REACH = 256, /* how far below sp an epilogue can leave the slots that it popped */
};

/* `cfa` is NULL while the CFA itself is being recovered. */
static enum execute_result recover(struct machine *machine, struct recovery how,
				   const struct registers *frame, const uint64_t *cfa,
				   uint64_t *value)
{
	uint64_t sum = (uint64_t)(int64_t)how.offset;

	if (how.kind == RECOVER_EXPRESSION)
		return expression_evaluate(machine, (string_id)how.offset, frame, cfa, value);
	if (how.kind == RECOVER_NOTHING)
		return EXECUTE_INVALID;
	if (how.base == RULE_CFA && cfa)
		sum += *cfa;
	else if (registers_has(frame, how.base))
		sum += frame->value[how.base];
	else
		return EXECUTE_INVALID;
	sum &= word_mask(machine->arch->word_size);
	if (how.kind == RECOVER_LOAD)
		return machine_load(machine, sum, value);
	*value = sum;
	return EXECUTE_DONE;
}

/* Fails only where more of the stack would have held the register. */
static enum execute_result restore(struct machine *machine, struct recovery how,
				   const struct registers *frame, uint64_t cfa,
				   struct registers *caller)
{
	const uint64_t sp = frame->value[machine->arch->sp];
	uint64_t value;
	const enum execute_result result = recover(machine, how, frame, &cfa, &value);

	if (result == EXECUTE_DONE) {
		registers_set(caller, how.target, value);
		return EXECUTE_DONE;
	}
	if (result == EXECUTE_OUTSIDE) {
		/* Compilers do not say when a pop has put a register back. Dumps start at sp. */
		if (sp - machine->missing - 1 < POPPED_REACH)
			return EXECUTE_DONE;
		if (machine->missing >= sp && machine->missing < cfa)
			return EXECUTE_OUTSIDE;
	}
	caller->known &= ~REGISTER_BIT(how.target);
	return EXECUTE_DONE;
}

enum execute_result rule_execute(struct machine *machine, const struct rule *rule,
				 const struct registers *frame, struct registers *caller)
{
	const struct arch *arch = machine->arch;
	uint64_t cfa, pc;
	enum execute_result result = recover(machine, rule->cfa, frame, NULL, &cfa);

	if (result == EXECUTE_DONE)
		result = recover(machine, rule->pc, frame, &cfa, &pc);
	if (result != EXECUTE_DONE)
		return result;

	caller->vector_length = frame->vector_length;
	caller->known = frame->known & arch->callee_saved;
	for (uint64_t left = caller->known; left; left &= left - 1)
		caller->value[__builtin_ctzll(left)] = frame->value[__builtin_ctzll(left)];
	registers_set(caller, arch->sp, cfa);
	for (unsigned i = 0; i < rule->saved_count && result == EXECUTE_DONE; i++)
		result = restore(machine, rule->saved[i], frame, cfa, caller);
	registers_set(caller, arch->pc, pc);
	return registers_has(caller, arch->sp) ? result : EXECUTE_INVALID;
}
