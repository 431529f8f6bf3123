#include "arch/symbolic/analysis.h"
#include "arch/symbolic/paths.h"

enum {
	INSTRUCTION_BUDGET = 30000,
	DISPATCH_BUDGET = 2000,
	POOL_LIMIT = 1024, /* in bytes */
};

struct lookout {
	enum outlook outlook;
	struct rule *rule;
	bool only_loops; /* nothing so far has called, left, or touched sp or lr */
};

/*
 * A run that starts inside a prologue may store lr by sp, and load it by the frame register.
 * Nothing shows that the two are one word, which held no return address at the start.
 */
static bool may_load_own_store(const struct machine *machine, struct value target)
{
	const unsigned link = machine->arch->link;

	return !isa_pushes_link(machine->isa) && machine->saved & REGISTER_BIT(link) &&
	       value_is_first(machine->slots[link].value, link) && target.kind == VALUE_LOADED &&
	       target.base != machine->slots[link].address.base;
}

static void offer(struct lookout *lookout, enum outlook outlook, const struct path *path,
		  struct value target)
{
	/* After a guess, a return through lr may be that of the next function. */
	if (path->guessed && target.kind != VALUE_LOADED)
		outlook = MIN(outlook, OUTLOOK_LEAVES);
	if (outlook > lookout->outlook && !may_load_own_store(&path->machine, target) &&
	    machine_make_rule(&path->machine, target, RULE_FROM_INSTRUCTIONS, lookout->rule))
		lookout->outlook = outlook;
}

static void offer_no_frame(struct lookout *lookout, enum outlook outlook, const struct isa *isa)
{
	struct path path = { 0 };

	machine_init(&path.machine, isa);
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
	else if ((loads || through == arch->link) && target.kind == VALUE_LOADED &&
		 target.base == arch->sp && machine_keeps(machine, arch->sp) && !path->guessed)
		offer(lookout, OUTLOOK_BORROWS, path, target);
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
	       (!isa_pushes_link(machine->isa) || op_saves_link(op, machine->isa));
}

static void examine_op(struct lookout *lookout, struct paths *paths)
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
	if (op->kind == OP_SYSTEM_CALL && machine_asks_exit(machine)) {
		if (!paths->calls)
			lookout->outlook = MAX(lookout->outlook, OUTLOOK_EXITS);
		return;
	}
	if (machine_keeps(machine, arch->link) && sp.base == arch->sp &&
	    ((op_saves_link(op, machine->isa) && op->writeback && sp.offset <= 0) ||
	     (op_may_save_link(op, machine->isa) && offset_sum(sp.offset, op->value) < 0)))
		offer_no_frame(lookout, OUTLOOK_ENTERS, machine->isa);
	lookout->only_loops &= op->kind != OP_LABEL_JUMP;
	if (paths_run(paths)) {
		judge_jump(lookout, path, op);
		lookout->only_loops = false;
	}
	lookout->only_loops &=
		machine_keeps(machine, arch->link) && machine_keeps(machine, arch->sp);
}

/* At a system call, the instruction before it may show that the thread ends there. */
static void recall_call_number(struct paths *paths, const struct isa *isa)
{
	const struct site *site = paths->site;
	struct op op;

	if (!op_decode(isa, &site->code, site->address, &op) || op.kind != OP_SYSTEM_CALL)
		return;
	for (unsigned length = isa->alignment; length <= 4; length += isa->alignment) {
		struct machine before = paths->path.machine;

		if (!op_decode(isa, &site->code, site->address - length, &op) ||
		    op.length != length || op.kind != OP_ADD)
			continue;
		machine_run(&before, &op, &site->code);
		if (machine_asks_exit(&before))
			paths->path.machine = before;
	}
}

static bool enter_site(struct paths *paths, const struct isa *isa)
{
	const struct site *site = paths->site;
	const uint64_t call_at = site->address - isa->arch->direct_call_size;
	struct op call;

	if (!site->is_return) {
		recall_call_number(paths, isa);
		return !isa->enter_conditional_code ||
		       isa->enter_conditional_code(site, &paths->path);
	}
	machine_call(&paths->path.machine);
	if (!op_decode(isa, &site->code, call_at, &call) || !call.has_table)
		return paths_can_resume(site, isa, site->address);
	paths->path.address = call_at;
	return true;
}

enum outlook analysis_look_ahead(const struct site *site, const struct isa *isa, unsigned calls,
				 struct rule *rule)
{
	struct lookout lookout = { .rule = rule, .only_loops = !site->is_return };
	CLEANUP(paths_fini) struct paths paths;

	paths_init(&paths, site, isa, site->address, INSTRUCTION_BUDGET);
	if (!enter_site(&paths, isa))
		return site->is_return ? OUTLOOK_NONE : OUTLOOK_DOUBTFUL;
	while (lookout.outlook != OUTLOOK_RETURNS && paths_next(&paths) && paths.calls <= calls)
		examine_op(&lookout, &paths);
	if (lookout.only_loops && !paths.unfinished)
		offer_no_frame(&lookout, OUTLOOK_STAYS, isa);
	return lookout.outlook;
}

static bool holds_return_address(const struct machine *machine)
{
	for (unsigned number = 0; number < machine->arch->pc; number++)
		if (value_is_first(machine->registers[number], machine->arch->link))
			return true;
	return false;
}

static bool is_dispatch(const struct paths *paths)
{
	const struct machine *machine = &paths->path.machine;
	const struct op *op = &paths->op;

	return op_dispatches(op, machine->arch) &&
	       (op->kind != OP_STUB_JUMP || !holds_return_address(machine)) &&
	       (op->rn == NO_REGISTER || !is_popped(machine, machine->registers[op->rn]));
}

/* Makes the jump shown lead to the next code, which is most likely one of its labels. */
static void aim_at_next_code(struct paths *paths)
{
	const struct isa *isa = paths->path.machine.isa;

	paths->op.kind = OP_LABEL_JUMP;
	for (unsigned skipped = 0;
	     skipped < POOL_LIMIT && isa->data_begins &&
	     isa->data_begins(paths->site, isa, paths->path.address + paths->op.length);
	     skipped += isa->alignment)
		paths->path.address += isa->alignment;
}

/* Thumb-1 has no far branch, and calls in its place. That shows where data follows. */
static bool may_be_far_branch(const struct paths *paths)
{
	const struct isa *isa = paths->path.machine.isa;
	const struct op *op = &paths->op;

	return isa->is_thumb && op->kind == OP_CALL && op->rn == NO_REGISTER &&
	       !holds_return_address(&paths->path.machine) &&
	       !paths_can_resume(paths->site, isa, paths->path.address + op->length);
}

/*
 * The jump itself looks like a leaf's tail call. But only code in a frame may destroy lr without
 * saving it, or reload it. That is sought before the jump, and in the code that follows it.
 */
bool analysis_find_dispatch(const struct site *site, const struct isa *isa,
			    struct dispatch *dispatch)
{
	const struct arch *arch = isa->arch;
	CLEANUP(paths_fini) struct paths paths;
	const struct machine *machine = &paths.path.machine;
	bool has_jump = false;

	*dispatch = (struct dispatch){ 0 };
	paths_init(&paths, site, isa, site->address, DISPATCH_BUDGET);
	if (!enter_site(&paths, isa))
		return false;
	while (!(has_jump && dispatch->is_in_frame) && paths_next(&paths)) {
		dispatch->is_in_frame |= has_jump && has_released(machine);
		if (has_released(machine) || !machine_counts_from_sp(machine, arch->sp) ||
		    (op_stores_link(&paths.op, arch) && machine_keeps(machine, arch->link)))
			continue;
		dispatch->is_in_frame |= !holds_return_address(machine);
		if (is_dispatch(&paths)) {
			if (!has_jump) {
				dispatch->address = paths.path.address;
				dispatch->rise = machine_sp(machine).offset;
			}
			has_jump = true;
			aim_at_next_code(&paths);
		} else if (may_be_far_branch(&paths)) {
			paths.op.kind = OP_BRANCH;
		}
		paths_run(&paths);
	}
	return has_jump;
}
