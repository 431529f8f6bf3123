#include "arch/symbolic/analysis.h"
#include "arch/symbolic/paths.h"

enum {
	INSTRUCTION_BUDGET = 30000,
	PROLOGUE_REACH = 128 * 1024, /* the largest function whose start is found */
	PROLOGUE_TRIES = 3,
	ENTRY_REACH = 160,
	SWITCH_REACH = 96,
	SECOND_PUSH_REACH = 12,
};

static unsigned frame_register(const struct machine *machine, const struct isa *isa)
{
	return machine_counts_from_sp(machine, isa->frame_register) ? isa->frame_register
								    : machine->arch->fp;
}

static struct recovery recovery_of(const struct machine *machine, unsigned number)
{
	if (machine_has_slot(machine, number) &&
	    value_is_first(machine->slots[number].value, number))
		return recover_load(RULE_CFA, machine->slots[number].address.offset);
	return machine_keeps(machine, number) ? recover_sum(number, 0) : recover_nothing();
}

static bool make_rule(const struct machine *machine, unsigned base, struct rule *rule)
{
	const struct arch *arch = machine->arch;

	if (!machine_counts_from_sp(machine, base))
		return false;
	*rule = (struct rule){
		.source = RULE_FROM_INSTRUCTIONS,
		.cfa = recover_sum(base, offset_difference(0, machine->registers[base].offset)),
		.pc = recovery_of(machine, arch->link),
	};
	for (unsigned number = 0; number < arch->pc; number++) {
		const struct recovery how = recovery_of(machine, number);

		if (arch->callee_saved & REGISTER_BIT(number) && how.kind != RECOVER_SUM)
			rule_save(rule, number, how);
	}
	return rule->pc.kind != RECOVER_NOTHING;
}

static bool has_left(const struct paths *paths)
{
	const struct machine *machine = &paths->path.machine;
	const struct site *site = paths->site;

	if (site->function_end)
		return paths->path.address < site->function_start ||
		       paths->path.address >= site->function_end;
	return machine->link_source.kind != VALUE_UNKNOWN &&
	       machine_keeps(machine, machine->arch->link) &&
	       machine_keeps(machine, machine->arch->sp);
}

/* What a run through a whole function saw. */
struct reading {
	enum hindsight reached;
	struct machine at_site;
	bool sp_varies;	   /* some path moves sp by an unknown amount, so it is no base */
	bool jumps_inside; /* through a register with its frame up, to code that we cannot list */
	bool passes_site;  /* also with its frame up */
	bool is_past_prologue;
	bool may_grow; /* after the prologue, or in code that was not seen */
};

static void run_and_watch_sp(struct paths *paths, struct reading *reading)
{
	const struct machine *machine = &paths->path.machine;
	const bool has_frame = machine_has_slot(machine, machine->arch->link);
	const int32_t before = machine_sp(machine).offset;
	const bool jumps = paths_run(paths);

	reading->sp_varies |= !machine_counts_from_sp(machine, machine->arch->sp);
	reading->may_grow |=
		(reading->is_past_prologue && has_frame && machine_sp(machine).offset < before) ||
		((jumps || paths->op.kind == OP_LABEL_JUMP) &&
		 machine_has_slot(machine, machine->arch->link));
	reading->is_past_prologue |= has_frame && paths->op.kind >= OP_CALL;
}

static void read_paths(struct paths *paths, struct reading *reading)
{
	const struct machine *machine = &paths->path.machine;

	while (paths_next(paths)) {
		if (!reading->reached && paths_are_at_site(paths)) {
			reading->at_site = *machine;
			reading->reached = paths->calls ? HINDSIGHT_PAST_CALLS : HINDSIGHT_SURE;
		}
		if (has_left(paths))
			continue;
		if (machine_has_slot(machine, machine->arch->link)) {
			reading->passes_site |= paths->path.address > paths->site->address;
			reading->jumps_inside |=
				paths->op.kind >= OP_JUMP && paths->op.kind <= OP_SWITCH;
		}
		run_and_watch_sp(paths, reading);
	}
	reading->may_grow |= paths->unfinished;
}

static enum hindsight read_function(const struct site *site, const struct isa *isa, uint64_t start,
				    struct reading *reading, struct rule *rule)
{
	CLEANUP(paths_fini) struct paths paths;
	struct machine *machine = &reading->at_site;

	*reading = (struct reading){ 0 };
	paths_init(&paths, site, isa, start, INSTRUCTION_BUDGET);
	read_paths(&paths, reading);
	if (!reading->reached)
		return reading->jumps_inside && reading->passes_site ? HINDSIGHT_SURROUNDED
								     : HINDSIGHT_NONE;
	if (site->is_return)
		machine_call(machine);
	if (reading->sp_varies && make_rule(machine, frame_register(machine, isa), rule))
		return reading->reached;
	return make_rule(machine, machine->arch->sp, rule) ? reading->reached : HINDSIGHT_NONE;
}

/* Whether a prologue may do this before it saves the link register. */
static bool is_preamble(const struct op *op, const struct isa *isa)
{
	const struct arch *arch = isa->arch;
	const int32_t change = op->kind == OP_ADD && op->rd == arch->sp ? op->value : op->writeback;

	if (op->rn != arch->sp || op->condition != CONDITION_ALWAYS)
		return false;
	if (!isa_pushes_link(isa))
		return change < 0 ||
		       (op->kind == OP_ADD_REGISTER && op->rd == arch->sp && op->value < 0);
	return change < 0 && change >= -isa->arguments_before_push * arch->word_size &&
	       (!op->count || op->list[op->count - 1] == isa->arguments_before_push - 1);
}

static bool runs_straight(const struct code *code, const struct isa *isa, uint64_t from,
			  uint64_t to)
{
	struct op op;

	for (; from < to; from += op.length)
		if (!op_decode(isa, code, from, &op) || op_transfers(&op, OP_LOAD, isa->arch->pc) ||
		    (op.kind >= OP_CALL && op.condition == CONDITION_ALWAYS))
			return false;
	return from == to;
}

static uint64_t prologue_start(const struct site *site, const struct isa *isa, uint64_t saves_link)
{
	uint64_t start = saves_link;
	unsigned size_register = NO_REGISTER; /* a large frame's size is loaded first */
	struct op op;

	for (unsigned back = isa->alignment; back <= isa->preamble_reach; back += isa->alignment) {
		const uint64_t at = saves_link - back;

		if (!op_decode(isa, &site->code, at, &op))
			continue;

		const bool loads_size =
			op.kind == OP_ADD && op.rn == NO_REGISTER && op.rd == size_register;

		if ((loads_size || is_preamble(&op, isa)) &&
		    runs_straight(&site->code, isa, at, start) &&
		    isa_may_start_instruction(site, isa, at)) {
			start = at;
			size_register = op.kind == OP_ADD_REGISTER ? op.rm : NO_REGISTER;
		}
	}
	return start;
}

/* Thumb-1 pushes no high register, so its prologues go on to move those to lr and the low ones. */
static bool pushes_other_register(const struct site *site, const struct isa *isa, uint64_t push)
{
	struct op op;

	for (uint64_t at = push - 2; isa->is_thumb && push - at <= SECOND_PUSH_REACH; at -= 2)
		if (op_decode(isa, &site->code, at, &op) && op.kind == OP_ADD &&
		    op.rd == isa->arch->link && op.rn < isa->arch->sp &&
		    runs_straight(&site->code, isa, at, push) &&
		    isa_may_start_instruction(site, isa, at))
			return true;
	return false;
}

static bool opens_frame(const struct site *site, const struct isa *isa, uint64_t address)
{
	struct op op;

	if (!op_decode(isa, &site->code, address, &op) || op.condition != CONDITION_ALWAYS)
		return false;
	if (op_saves_link(&op, isa))
		return isa_may_start_instruction(site, isa, address) &&
		       !pushes_other_register(site, isa, address);
	return op_may_save_link(&op, isa) && prologue_start(site, isa, address) != address;
}

/* Moves `*at`, which starts as 0, back to the next store of lr in a prologue before the site. */
static bool find_prologue(const struct site *site, const struct isa *isa, uint64_t *at,
			  uint64_t *start)
{
	/* The site may be in the preamble. */
	const uint64_t last = site->address + isa->preamble_reach;
	const uint64_t reach = MIN(last - site->code.address, PROLOGUE_REACH);

	for (*at = *at ? *at - isa->alignment : last; last - *at <= reach; *at -= isa->alignment) {
		if (!opens_frame(site, isa, *at))
			continue;
		*start = prologue_start(site, isa, *at);
		if (*start < site->address)
			return true;
	}
	return false;
}

static enum hindsight read_from_prologue(const struct site *site, const struct isa *isa,
					 struct reading *reading, struct rule *rule)
{
	enum hindsight reached = HINDSIGHT_NONE;
	uint64_t at = 0, start;

	if (site->function_end)
		return read_function(site, isa, site->function_start, reading, rule);
	for (unsigned tries = 0;
	     !reached && tries < PROLOGUE_TRIES && find_prologue(site, isa, &at, &start); tries++)
		reached = read_function(site, isa, start, reading, rule);
	return reached;
}

/* Labels may move sp in ways that cannot be seen from the prologue, but leave a frame record be. */
static bool make_label_rule(struct machine *machine, const struct isa *isa, int32_t rise,
			    struct rule *rule)
{
	const struct arch *arch = machine->arch;
	const unsigned base = frame_register(machine, isa);
	const struct value record = machine->registers[base];

	if (!machine_counts_from_sp(machine, arch->sp) ||
	    (machine_has_slot(machine, base) &&
	     (value_equal(record, machine->slots[base].address) ||
	      value_equal(record, machine->slots[arch->link].address))))
		return make_rule(machine, base, rule);
	machine->registers[arch->sp].offset = offset_difference(machine_sp(machine).offset, rise);
	return machine_has_slot(machine, arch->link) && make_rule(machine, arch->sp, rule);
}

bool analysis_read_label(const struct site *site, const struct isa *isa,
			 const struct dispatch *dispatch, struct rule *rule)
{
	uint64_t at = 0, start = site->function_start;

	if (!site->function_end && !find_prologue(site, isa, &at, &start))
		return false;

	CLEANUP(paths_fini) struct paths paths;
	struct machine *machine = &paths.path.machine;

	paths_init(&paths, site, isa, start, INSTRUCTION_BUDGET);
	while (paths_next(&paths)) {
		if (has_left(&paths))
			continue;
		if (op_dispatches(&paths.op, isa->arch) &&
		    machine_has_slot(machine, isa->arch->link))
			return (dispatch->is_in_frame ||
				(paths.path.address == dispatch->address && !paths.calls)) &&
			       make_label_rule(machine, isa, dispatch->rise, rule);
		paths_run(&paths);
	}
	return false;
}

enum hindsight analysis_look_behind(const struct site *site, const struct isa *isa,
				    struct rule *rule)
{
	struct reading reading;

	return read_from_prologue(site, isa, &reading, rule);
}

bool analysis_read_fixed_frame(const struct site *site, const struct isa *isa,
			       struct machine *at_site)
{
	struct reading reading;
	struct rule rule;

	if (read_from_prologue(site, isa, &reading, &rule) < HINDSIGHT_PAST_CALLS)
		return false;
	*at_site = reading.at_site;
	return !reading.sp_varies && !reading.may_grow;
}

static bool leads_to_site(const struct site *site, const struct isa *isa, uint64_t from)
{
	CLEANUP(paths_fini) struct paths paths;

	paths_init(&paths, site, isa, from, SWITCH_REACH);
	while (paths_next(&paths) && !paths.calls) {
		if (paths.path.address == site->address)
			return true;
		paths_run(&paths);
	}
	return false;
}

bool analysis_has_switched_stacks(const struct site *site, const struct isa *isa)
{
	const struct arch *arch = isa->arch;
	struct op op;

	for (unsigned back = 0; back <= SWITCH_REACH; back += isa->alignment) {
		const uint64_t at = site->address - back;

		if (!op_decode(isa, &site->code, at, &op) || !op_moves_sp(&op, arch) ||
		    !isa_may_start_instruction(site, isa, at))
			continue;
		return (op.kind == OP_ADD ? !op.value : op_transfers(&op, OP_LOAD, arch->sp)) &&
		       op.condition == CONDITION_ALWAYS && op.rn < arch->pc && op.rn != arch->sp &&
		       op.rn != arch->link && !(arch->callee_saved & REGISTER_BIT(op.rn)) &&
		       leads_to_site(site, isa, at);
	}
	return false;
}

bool analysis_is_in_entry(const struct site *site, const struct isa *isa, unsigned calls)
{
	const uint64_t entry = site->entry & ~UINT64_C(1);
	const unsigned reach = isa->entry_reach ?: ENTRY_REACH;
	CLEANUP(paths_fini) struct paths paths;

	paths_init(&paths, site, isa, entry, reach);
	if (!entry || site->address - entry > reach || isa->is_thumb != (site->entry & 1))
		return false;
	while (paths_next(&paths) && !op_stores_link(&paths.op, isa->arch)) {
		if (paths_are_at_site(&paths))
			return paths.calls >= calls;
		/* _start ends with two calls, the second to abort(), and other code follows. */
		if (paths.op.kind == OP_CALL &&
		    op_follows_call(isa, &site->code, paths.path.address))
			continue;
		if (paths.op.kind != OP_BRANCH || paths.op.target - entry <= reach)
			paths_run(&paths);
	}
	return false;
}
