#include "arch/symbolic/paths.h"

enum {
	WAITING_LIMIT = 1024,
	CASE_LIMIT = 1024,
	OUTLINED_LENGTH = 6, /* in instructions */
};

void paths_init(struct paths *paths, const struct site *site, const struct isa *isa,
		uint64_t address, unsigned budget)
{
	*paths = (struct paths){
		.path = { .address = address,
			  .assumed = CONDITION_ALWAYS,
			  .compared = NO_REGISTER },
		.site = site,
		.running = true,
		.budget = budget,
	};
	machine_init(&paths->path.machine, isa);
}

void paths_fini(struct paths *paths)
{
	vector_fini(&paths->now);
	vector_fini(&paths->later);
	vector_fini(&paths->postponed);
	map_fini(&paths->seen);
}

bool paths_can_resume(const struct site *site, const struct isa *isa, uint64_t address)
{
	return address != site->function_end &&
	       !(isa->data_begins && isa->data_begins(site, isa, address));
}

static uint64_t seen_key(uint64_t address, unsigned assumed)
{
	return address << 4 | assumed;
}

/* Most of a path is slots, of which few are in use. */
static void copy_path(struct path *to, const struct path *from)
{
	const size_t used =
		from->machine.saved ? 64 - (size_t)__builtin_clzll(from->machine.saved) : 0;

	memcpy(to, from, offsetof(struct path, machine.slots) + used * sizeof(struct slot));
}

static void fork_to(struct paths *paths, waiting_paths *list, uint64_t address, unsigned assumed)
{
	if (map_get(&paths->seen, seen_key(address, assumed)))
		return;
	if (list->count >= WAITING_LIMIT) {
		paths->unfinished = true;
		return;
	}
	vector_reserve(list, list->count + 1);
	copy_path(&list->items[list->count++], &paths->path);
	vector_last(list).address = address;
	vector_last(list).assumed = (uint8_t)assumed;
}

void paths_postpone(struct paths *paths)
{
	const struct path *path = &paths->path;

	map_set(&paths->seen, seen_key(path->address, path->assumed), 0);
	fork_to(paths, &paths->postponed, path->address, path->assumed);
}

static bool take_waiting(struct paths *paths)
{
	if (!paths->now.count) {
		const waiting_paths spent = paths->now;
		waiting_paths *next = paths->later.count ? &paths->later : &paths->postponed;

		if (!next->count)
			return false;
		paths->now = *next;
		*next = spent;
		paths->calls++;
	}
	copy_path(&paths->path, &paths->now.items[--paths->now.count]);
	return true;
}

/* Splits the path where it matters whether the instruction runs; else that becomes a no-op. */
static void settle_condition(struct paths *paths)
{
	struct path *path = &paths->path;
	struct op *op = &paths->op;
	const struct arch *arch = path->machine.arch;
	const uint64_t next = path->address + op->length;

	if (path->it_state) {
		op->condition = (uint8_t)MIN(path->it_state >> 4, CONDITION_ALWAYS);
		path->it_state = it_state_advance(path->it_state);
	}
	if (op->condition >= CONDITION_ALWAYS || op->condition >> 1 != path->assumed >> 1)
		path->assumed = CONDITION_ALWAYS;
	if (op->condition == CONDITION_ALWAYS || op->condition == path->assumed)
		return;
	if (path->assumed == CONDITION_ALWAYS && op->kind == OP_BRANCH) {
		if (!path->machine.isa->falls_through_first)
			fork_to(paths, &paths->now, next, CONDITION_ALWAYS);
		return;
	}
	if (path->assumed == CONDITION_ALWAYS) {
		/* An epilogue may be several instructions on one condition, so it is remembered. */
		if (op->kind >= OP_CALL || op_moves_sp(op, arch) ||
		    op_transfers(op, OP_LOAD, arch->pc)) {
			fork_to(paths, &paths->now, next, op->condition ^ 1u);
			path->assumed = op->condition;
			return;
		}
		machine_maybe_run(&path->machine, op);
	}
	*op = (struct op){ .length = op->length, .rd = NO_REGISTER, .rn = NO_REGISTER };
}

/* Marks where the path is, which is needed only where paths can join. False if one was there. */
static bool is_first_here(struct paths *paths)
{
	const uint64_t key = seen_key(paths->path.address, paths->path.assumed);

	if (map_get(&paths->seen, key))
		return false;
	map_set(&paths->seen, key, 1);
	return true;
}

static bool enter(struct paths *paths)
{
	struct path *path = &paths->path;

	if (!op_decode(path->machine.isa, &paths->site->code, path->address, &paths->op)) {
		paths->unfinished = true;
		return false;
	}
	/* A prologue that has no return address to save is another function's. */
	if (op_saves_link(&paths->op, path->machine.isa) &&
	    (path->guessed || machine_link(&path->machine).kind == VALUE_UNKNOWN))
		return false;
	if (path->guessed && op_may_save_link(&paths->op, path->machine.isa))
		return false;
	if (path->it_state || paths->op.condition != CONDITION_ALWAYS)
		settle_condition(paths);
	else if (paths->op.kind != OP_IF_THEN)
		path->assumed = CONDITION_ALWAYS;
	return true;
}

/* Whether the path that was waiting is worth following. */
static bool may_start(struct paths *paths)
{
	struct path *path = &paths->path;

	paths->follows_call = path->after_call;
	path->after_call = false;
	return is_first_here(paths) &&
	       (!paths->follows_call ||
		paths_can_resume(paths->site, path->machine.isa, path->address));
}

bool paths_next(struct paths *paths)
{
	while (paths->budget) {
		const bool goes_on = paths->running;

		paths->running = paths->follows_call = false;
		if (!goes_on && !take_waiting(paths))
			return false;
		paths->budget--;
		if ((goes_on || may_start(paths)) && enter(paths))
			return true;
	}
	paths->unfinished = true;
	return false;
}

static uint64_t case_target(const struct op *op, struct cursor *table, uint32_t index)
{
	switch ((enum table_form)op->value) {
	case TABLE_BYTES:
		return op->target + 2 * (uint64_t)cursor_u8(table);
	case TABLE_HALFWORDS:
		return op->target + 2 * (uint64_t)cursor_u16(table);
	case TABLE_SIGNED_BYTES:
		return address_plus(op->target, 2 * (int8_t)cursor_u8(table));
	case TABLE_SIGNED_HALFWORDS:
		return address_plus(op->target, 2 * (int16_t)cursor_u16(table));
	case TABLE_OFFSETS:
		return address_plus(op->target, (int32_t)cursor_u32(table)) & ~UINT64_C(1);
	case TABLE_ADDRESSES:
		return cursor_u32(table) & ~UINT32_C(1);
	default:
		return op->target + 4 * (uint64_t)index;
	}
}

/* Only the comparison before a switch tells where its table ends. */
static void follow_switch(struct paths *paths, const struct op *op)
{
	const bool bounded = op->rn != NO_REGISTER && paths->path.compared == op->rn &&
			     paths->path.bound < CASE_LIMIT;
	const uint32_t count = bounded ? paths->path.bound + 1 : 1;
	struct cursor table = code_cursor(&paths->site->code, op->target);
	uint64_t previous = 0, nearest = UINT64_MAX;

	paths->unfinished |= !bounded;
	for (uint32_t index = 0; index < count; index++) {
		const uint64_t entry =
			paths->site->code.address + paths->site->code.size - cursor_left(&table);
		const uint64_t target = case_target(op, &table, index);

		if (table.failed || (entry >= nearest && op->value != TABLE_BRANCHES))
			return;
		if (target > op->target)
			nearest = MIN(nearest, target);
		if (target != previous)
			fork_to(paths, &paths->now, target, CONDITION_ALWAYS);
		previous = target;
	}
}

static void follow_table_after_call(struct paths *paths)
{
	const enum table_form form = (enum table_form)paths->op.value;
	const uint64_t end = paths->path.address;
	struct op jump = { 0 };

	op_set_switch(&jump, paths->path.compared, form,
		      form == TABLE_OFFSETS ? end + end % 4 : end);
	follow_switch(paths, &jump);
}

/* clang -Oz makes functions of common runs of code, even of one that sets the caller's fp. */
static void run_outlined_prologue(struct paths *paths)
{
	struct machine *machine = &paths->path.machine;
	const struct arch *arch = machine->arch;
	uint64_t at = paths->op.target;
	struct op op;

	if (!arch->has_link_register || paths->op.rn != NO_REGISTER ||
	    isa_pushes_link(machine->isa))
		return;
	for (unsigned left = OUTLINED_LENGTH; left; left--, at += op.length) {
		if (!op_decode(machine->isa, &paths->site->code, at, &op) || op.kind >= OP_CALL ||
		    op_moves_sp(&op, arch))
			return;
		if (op.kind == OP_ADD && op.rd == arch->fp && op.rn == arch->sp)
			machine_run(machine, &op, &paths->site->code);
	}
}

static void resume_later(struct paths *paths, uint64_t address)
{
	paths->path.after_call = true;
	paths->path.compared = NO_REGISTER;
	fork_to(paths, &paths->later, address, CONDITION_ALWAYS);
}

void paths_start_after_call(struct paths *paths)
{
	machine_call(&paths->path.machine);
	resume_later(paths, paths->path.address);
	paths->running = false;
}

bool paths_run(struct paths *paths)
{
	struct path *path = &paths->path;
	const struct op *op = &paths->op;

	if (op->kind != OP_OTHER || op->clobbers)
		machine_run(&path->machine, op, &paths->site->code);
	path->address += op->length;
	switch (op->kind) {
	case OP_COMPARE:
		path->compared = op->rn;
		path->bound = (uint32_t)op->value;
		break;
	case OP_IF_THEN:
		path->it_state = (uint8_t)op->value;
		break;
	case OP_EXCHANGE:
		path->machine.isa = path->machine.isa->other;
		path->address = op->target;
		break;
	case OP_BRANCH:
		if (op->condition != CONDITION_ALWAYS && path->machine.isa->falls_through_first)
			fork_to(paths, &paths->now, op->target, CONDITION_ALWAYS);
		else
			path->address = op->target;
		path->assumed = CONDITION_ALWAYS;
		paths->running = is_first_here(paths);
		return false;
	case OP_SWITCH:
		follow_switch(paths, op);
		return false;
	case OP_CALL:
		run_outlined_prologue(paths);
		machine_call(&path->machine);
		if (op->has_table)
			follow_table_after_call(paths);
		else
			resume_later(paths, path->address);
		return false;
	case OP_LABEL_JUMP:
		/* One of the labels is likely next, but so may another function be. */
		path->guessed = true;
		resume_later(paths, path->address);
		return false;
	case OP_JUMP:
	case OP_STUB_JUMP:
	case OP_RETURN:
		return true;
	case OP_TRAP:
		return false;
	default:
		if (op_transfers(op, OP_LOAD, path->machine.arch->pc))
			return true;
	}
	paths->running = true;
	return false;
}
