#include "arch/arm/analysis.h"
#include "arch/arm/paths.h"
#include "arch/arm/pool.h"

enum {
	INSTRUCTION_BUDGET = 30000,
	IT_BLOCK_REACH = 2 + 3 * 4,
};

struct system_calls {
	uint8_t number_register;
	int32_t exit, exit_group;
};

static const struct system_calls ARM_CALLS = { ARM_R7, 1, 248 }, ARM64_CALLS = { 8, 93, 94 };

struct lookout {
	enum outlook outlook;
	struct rule *rule;
	bool only_loops; /* nothing so far has called, left, or touched sp or lr */
};

static void offer(struct lookout *lookout, enum outlook outlook, const struct path *path,
		  struct value target)
{
	/* After a guess, a return through lr may be that of the next function. */
	if (path->guessed && target.kind != VALUE_LOADED)
		outlook = OUTLOOK_STAYS;
	if (outlook > lookout->outlook &&
	    machine_make_rule(&path->machine, target, RULE_FROM_INSTRUCTIONS, lookout->rule))
		lookout->outlook = outlook;
}

static void offer_no_frame(struct lookout *lookout, enum outlook outlook, const struct arch *arch)
{
	struct path path = { 0 };

	machine_init(&path.machine, arch);
	offer(lookout, outlook, &path, machine_link(&path.machine));
}

static bool is_popped(const struct machine *machine, struct value value)
{
	return value.kind == VALUE_LOADED && machine_has_popped(machine, value);
}

/* Whether an epilogue has reloaded lr and let go of the word that held it. */
static bool has_released(const struct machine *machine)
{
	return machine_link(machine).kind != VALUE_UNKNOWN &&
	       machine_has_popped(machine, machine->link_source);
}

static void judge_jump(struct lookout *lookout, const struct path *path, const struct op *op)
{
	const struct machine *machine = &path->machine;
	const struct arch *arch = machine->arch;
	const bool loads = op->kind == OP_LOAD;
	const unsigned through = loads ? arch->pc : op->rn;
	const struct value link = machine_link(machine);
	const struct value target =
		through == NO_REGISTER ? (struct value){ 0 } : machine->registers[through];

	if (!loads && has_released(machine))
		offer(lookout, OUTLOOK_RETURNS, path, link);
	else if (value_is_first(target, arch->link) ||
		 (is_popped(machine, target) && (loads || !machine_keeps(machine, arch->link))))
		offer(lookout, OUTLOOK_RETURNS, path, target);
	else if (!loads && machine_keeps(machine, arch->link))
		offer(lookout, op->kind == OP_STUB_JUMP ? OUTLOOK_RETURNS : OUTLOOK_LEAVES, path,
		      link);
}

static bool ends_thread(const struct machine *machine)
{
	const struct system_calls *calls =
		machine->arch->id == ARCH_ARM ? &ARM_CALLS : &ARM64_CALLS;
	const struct value number = machine->registers[calls->number_register];

	return number.kind == VALUE_CONSTANT &&
	       (number.offset == calls->exit || number.offset == calls->exit_group);
}

static bool lowers_sp(const struct op *op, const struct arch *arch)
{
	return op->rn == arch->sp &&
	       (op->writeback < 0 || (op->kind == OP_ADD && op->rd == arch->sp && op->value < 0));
}

/* Whether the run has undone the end of a frame, with lr already restored, and now opens one. */
static bool opens_next_frame(const struct machine *machine, const struct op *op)
{
	const struct arch *arch = machine->arch;
	const struct value sp = machine_sp(machine);

	return machine_keeps(machine, arch->link) && sp.kind == VALUE_SUM && sp.base == arch->sp &&
	       sp.offset > 0 && lowers_sp(op, arch) &&
	       (arch->id == ARCH_ARM64 || op_saves_link(op, arch));
}

static void step(struct lookout *lookout, struct paths *paths)
{
	const struct path *path = &paths->path;
	const struct machine *machine = &path->machine;
	const struct arch *arch = machine->arch;
	const struct op *op = &paths->op;
	const struct value sp = machine_sp(machine);

	if (((lowers_sp(op, arch) || op->kind == OP_LABEL_JUMP) && has_released(machine)) ||
	    opens_next_frame(machine, op)) {
		/* A tail call has led out of the function. */
		offer(lookout, OUTLOOK_RETURNS, path, machine_link(machine));
		return;
	}
	if (op->kind == OP_SYSTEM_CALL && ends_thread(machine)) {
		if (!paths->calls)
			lookout->outlook = MAX(lookout->outlook, OUTLOOK_EXITS);
		return;
	}
	if (machine_keeps(machine, arch->link) && sp.base == arch->sp &&
	    ((op_saves_link(op, arch) && op->writeback && sp.offset <= 0) ||
	     (op_may_save_link(op, arch) && offset_sum(sp.offset, op->value) < 0)))
		offer_no_frame(lookout, OUTLOOK_ENTERS, arch);
	lookout->only_loops &= op->kind != OP_LABEL_JUMP;
	if (paths_run(paths)) {
		judge_jump(lookout, path, op);
		lookout->only_loops = false;
	}
	lookout->only_loops &=
		machine_keeps(machine, arch->link) && machine_keeps(machine, arch->sp);
}

/* Follows any IT block that starts at `at`, and says whether it holds `address`. */
static bool enter_it_block(const struct site *site, uint64_t at, uint64_t address,
			   uint8_t *it_state, bool *moved_sp)
{
	const struct code *code = &site->code;
	struct op op;

	if (!op_decode(ISA_THUMB, code, at, &op) || op.kind != OP_IF_THEN ||
	    !pool_leaves_as_code(site, ISA_THUMB, at))
		return false;

	uint8_t state = (uint8_t)op.value;
	bool moved = false;

	for (at += op.length; state && at < address; at += op.length) {
		if (!op_decode(ISA_THUMB, code, at, &op))
			return false;
		moved |= op_moves_sp(&op, &arch_arm);
		state = it_state_advance(state);
	}
	if (!state || at != address)
		return false;
	*it_state = state;
	*moved_sp = moved;
	return true;
}

/* False inside a conditional epilogue, where only the flags could tell how far sp has moved. */
static bool enter_conditional_code(const struct site *site, struct path *path)
{
	const struct code *code = &site->code;
	struct op before, here;
	bool moved_sp = false;

	if (path->isa == ISA_THUMB) {
		for (unsigned back = 2; back <= IT_BLOCK_REACH; back += 2)
			if (enter_it_block(site, path->address - back, path->address,
					   &path->it_state, &moved_sp))
				break;
	} else if (path->isa == ISA_A32 && op_decode(ISA_A32, code, path->address - 4, &before) &&
		   op_decode(ISA_A32, code, path->address, &here)) {
		moved_sp = before.condition != CONDITION_ALWAYS &&
			   before.condition == here.condition && op_moves_sp(&before, &arch_arm) &&
			   !op_transfers(&before, OP_LOAD, ARM_PC);
	}
	return !moved_sp;
}

enum outlook analysis_look_ahead(const struct site *site, enum isa isa, unsigned calls,
				 struct rule *rule)
{
	struct lookout lookout = { .rule = rule, .only_loops = !site->is_return };
	CLEANUP(paths_fini) struct paths paths;

	paths_init(&paths, site, isa, site->address, INSTRUCTION_BUDGET);
	if (site->is_return) {
		machine_call(&paths.path.machine);
		if (!paths_can_resume(site, isa, site->address))
			return OUTLOOK_NONE;
	} else if (!enter_conditional_code(site, &paths.path)) {
		return OUTLOOK_DOUBTFUL;
	}
	while (lookout.outlook != OUTLOOK_RETURNS && paths_next(&paths) && paths.calls <= calls)
		step(&lookout, &paths);
	if (lookout.only_loops && !paths.unfinished)
		offer_no_frame(&lookout, OUTLOOK_STAYS, isa_arch(isa));
	return lookout.outlook;
}
