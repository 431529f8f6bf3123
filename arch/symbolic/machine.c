#include "arch/symbolic/machine.h"

static const struct value UNKNOWN = { .kind = VALUE_UNKNOWN };

static struct value constant(int32_t number)
{
	return (struct value){ .kind = VALUE_CONSTANT, .offset = number };
}

struct value machine_add(const struct machine *machine, struct value value, int32_t number)
{
	if (value.kind != VALUE_LOADED) {
		value.offset = offset_sum(value.offset, number);
		return value;
	}
	if ((number && !machine->isa->tracks_locals) ||
	    __builtin_add_overflow(value.addend, number, &value.addend))
		return UNKNOWN;
	return value;
}

void machine_init(struct machine *machine, const struct isa *isa)
{
	*machine = (struct machine){ .isa = isa, .arch = isa->arch };
	for (unsigned number = 0; number < isa->arch->pc; number++)
		machine->registers[number] = value_sum(number, 0);
}

static struct value get(const struct machine *machine, unsigned number)
{
	if (number == NO_REGISTER)
		return constant(0);
	return number == machine->arch->pc ? UNKNOWN : machine->registers[number];
}

/* Gives an unknown sp a base of its own, if the isa allows and one is left. */
static struct value fresh_sp(struct machine *machine, struct value unknown)
{
	if (!machine->isa->tracks_locals || FIRST_FRESH_BASE + machine->fresh_bases == UINT8_MAX)
		return unknown;
	return value_sum(FIRST_FRESH_BASE + machine->fresh_bases++, 0);
}

static inline void set(struct machine *machine, unsigned number, struct value value)
{
	if (number == NO_REGISTER)
		return;
	if (number == machine->arch->link)
		machine->link_source = UNKNOWN;
	if (UNLIKELY(number == machine->arch->sp && value.kind == VALUE_UNKNOWN))
		value = fresh_sp(machine, value);
	machine->registers[number] = value;
}

static inline void lose(struct machine *machine, uint64_t registers)
{
	const struct arch *arch = machine->arch;

	if (!registers)
		return;
	for (uint64_t left = registers; left; left &= left - 1)
		machine->registers[__builtin_ctzll(left)] = UNKNOWN;
	if (registers & REGISTER_BIT(arch->link))
		set(machine, arch->link, UNKNOWN);
	if (registers & REGISTER_BIT(arch->sp))
		set(machine, arch->sp, UNKNOWN);
}

void machine_call(struct machine *machine)
{
	const struct arch *arch = machine->arch;

	lose(machine,
	     (REGISTER_BIT(arch->pc) - 1) & ~(arch->callee_saved | REGISTER_BIT(arch->sp)));
}

bool machine_asks_exit(const struct machine *machine)
{
	const struct isa *isa = machine->isa;
	const struct value number = machine->registers[isa->system_calls.number_register];

	return number.kind == VALUE_CONSTANT && (number.offset == isa->system_calls.exit ||
						 number.offset == isa->system_calls.exit_group);
}

bool machine_has_popped(const struct machine *machine, struct value address)
{
	const struct value sp = machine_sp(machine);

	if (address.kind == VALUE_UNKNOWN || address.kind == VALUE_CONSTANT ||
	    address.base != sp.base)
		return false;
	/* A frame of the old APCS layout holds the caller's sp, and ends by loading it. */
	if (sp.kind == VALUE_LOADED)
		return sp.base == machine->arch->fp || sp.base == machine->arch->sp;
	return sp.kind == VALUE_SUM && address.offset < sp.offset;
}

static bool is_on_stack(const struct machine *machine, struct value address)
{
	const struct value sp = machine_sp(machine);

	return address.kind == VALUE_SUM && (address.base == machine->arch->sp ||
					     (sp.kind == VALUE_SUM && address.base == sp.base));
}

/* The index of the slot at a VALUE_SUM, or NO_REGISTER. */
static unsigned find_slot(const struct machine *machine, struct value address)
{
	for (uint64_t left = machine->saved; left; left &= left - 1) {
		const unsigned number = (unsigned)__builtin_ctzll(left);
		const struct value slot = machine->slots[number].address;

		if (slot.offset == address.offset && slot.base == address.base)
			return number;
	}
	return NO_REGISTER;
}

struct value machine_load(const struct machine *machine, struct value address)
{
	if (address.kind != VALUE_SUM)
		return UNKNOWN;
	if (machine->isa->tracks_locals || is_on_stack(machine, address)) {
		const unsigned number = find_slot(machine, address);

		if (number != NO_REGISTER)
			return machine->slots[number].value;
		/* What lay below the first sp was no part of the frame. */
		if ((address.base == machine->arch->sp && address.offset < 0) ||
		    address.base >= FIRST_FRESH_BASE)
			return UNKNOWN;
	}
	address.kind = VALUE_LOADED;
	return address;
}

bool machine_has_slot(const struct machine *machine, unsigned number)
{
	return machine->saved & REGISTER_BIT(number) &&
	       !machine_has_popped(machine, machine->slots[number].address);
}

/*
 * Remembers one word for each register: the first that it is saved in. Later stores are of locals,
 * and what is read back from those never reaches a rule, since epilogues reload all that matters.
 */
static void save_register(struct machine *machine, struct value address, unsigned number,
			  bool pushes)
{
	const struct value value = get(machine, number);

	if (!is_on_stack(machine, address))
		return;

	const unsigned overwritten = find_slot(machine, address);

	if (overwritten != NO_REGISTER)
		machine->saved &= ~REGISTER_BIT(overwritten);
	if (number == NO_REGISTER)
		return;
	/* A slot above the first sp holds a local or an argument, so a push outranks it. */
	if (!machine_has_slot(machine, number) ||
	    (pushes && machine->slots[number].address.offset >= 0)) {
		machine->saved |= REGISTER_BIT(number);
		machine->slots[number] = (struct slot){ address, value };
	}
}

/* Only what could be a saved register or an address is given a slot. */
static void store_local(struct machine *machine, struct value address, struct value value)
{
	if (address.kind != VALUE_SUM)
		return;

	unsigned index = find_slot(machine, address);

	if (index == NO_REGISTER && (value.kind == VALUE_SUM || value.kind == VALUE_LOADED))
		index = (unsigned)__builtin_ctzll(~machine->saved);
	if (index >= ARRAY_COUNT(machine->slots))
		return;
	machine->saved |= REGISTER_BIT(index);
	machine->slots[index] = (struct slot){ .address = address, .value = value };
}

static inline void store(struct machine *machine, struct value address, unsigned number,
			 bool pushes)
{
	if (machine->isa->tracks_locals)
		store_local(machine, address, get(machine, number));
	else
		save_register(machine, address, number, pushes);
}

static inline void add_to(struct machine *machine, unsigned target, unsigned source, int32_t number)
{
	set(machine, target, machine_add(machine, get(machine, source), number));
}

static void copy(struct machine *machine, const struct op *op)
{
	const struct value from = machine_add(machine, get(machine, op->rm), op->source);
	const struct value to = machine_add(machine, get(machine, op->rn), op->value);

	if (machine->isa->tracks_locals)
		store_local(machine, to, machine_load(machine, from));
	add_to(machine, machine->arch->sp, machine->arch->sp, op->writeback);
}

static void enter_frame(struct machine *machine, int32_t locals)
{
	const struct arch *arch = machine->arch;

	add_to(machine, arch->sp, arch->sp, -arch->word_size);
	store(machine, machine_sp(machine), arch->fp, true);
	add_to(machine, arch->fp, arch->sp, 0);
	add_to(machine, arch->sp, arch->sp, locals);
}

static void leave_frame(struct machine *machine)
{
	const struct arch *arch = machine->arch;

	add_to(machine, arch->sp, arch->fp, 0);
	set(machine, arch->fp, machine_load(machine, machine_sp(machine)));
	add_to(machine, arch->sp, arch->sp, arch->word_size);
}

/* Assembly that aligns sp keeps the old one in a local, and pops its registers from there. */
static void note_reloaded_sp(struct machine *machine)
{
	const struct value sp = machine_sp(machine);

	if (sp.kind != VALUE_LOADED || sp.base != machine->arch->sp ||
	    machine->isa->tracks_locals || machine->old_sp.kind != VALUE_UNKNOWN)
		return;
	machine->old_sp = sp;
	set(machine, machine->arch->sp, value_sum(RULE_CFA, 0));
}

static void transfer(struct machine *machine, const struct op *op)
{
	const struct value base = get(machine, op->rn);
	struct value address = machine_add(machine, base, op->value);

	if (op->kind == OP_LOAD && op->writeback)
		set(machine, op->rn, machine_add(machine, base, op->writeback));
	for (unsigned i = 0; i < op->count;
	     i++, address = machine_add(machine, address, machine->arch->word_size)) {
		if (op->kind == OP_STORE) {
			store(machine, address, op->list[i], op->writeback < 0);
			continue;
		}
		set(machine, op->list[i], machine_load(machine, address));
		if (op->list[i] == machine->arch->link && address.kind == VALUE_SUM)
			machine->link_source = address;
	}
	if (op->kind == OP_LOAD && op->count == 1 && op->list[0] == machine->arch->sp)
		note_reloaded_sp(machine);
	if (op->kind == OP_STORE && op->writeback)
		set(machine, op->rn, machine_add(machine, base, op->writeback));
}

static struct value add_register(const struct machine *machine, struct value left,
				 struct value right, int32_t factor)
{
	if (right.kind == VALUE_CONSTANT)
		return machine_add(machine, left,
				   (int32_t)((uint32_t)right.offset * (uint32_t)factor));
	return left.kind == VALUE_CONSTANT && factor == 1 ? machine_add(machine, right, left.offset)
							  : UNKNOWN;
}

static struct value with_top(struct value value, int32_t top)
{
	if (value.kind != VALUE_CONSTANT)
		return UNKNOWN;
	return constant((int32_t)((uint32_t)top << 16 | (uint16_t)value.offset));
}

void machine_run(struct machine *machine, const struct op *op, const struct code *code)
{
	switch (op->kind) {
	case OP_ADD:
		add_to(machine, op->rd, op->rn, op->value);
		break;
	case OP_ADD_REGISTER:
		set(machine, op->rd,
		    add_register(machine, get(machine, op->rn), get(machine, op->rm), op->value));
		break;
	case OP_SET_TOP:
		set(machine, op->rd, with_top(get(machine, op->rd), op->value));
		break;
	case OP_LITERAL:
		set(machine, op->rd,
		    code_contains(code, op->target) ? constant((int32_t)code_u32(code, op->target))
						    : UNKNOWN);
		break;
	case OP_LOAD:
	case OP_STORE:
		transfer(machine, op);
		break;
	case OP_COPY:
		copy(machine, op);
		break;
	case OP_ENTER:
		enter_frame(machine, op->value);
		break;
	case OP_LEAVE:
		leave_frame(machine);
		break;
	case OP_CALL_NEXT:
		add_to(machine, machine->arch->sp, machine->arch->sp, -machine->arch->word_size);
		store(machine, machine_sp(machine), NO_REGISTER, true);
		break;
	case OP_SYSTEM_CALL:
		set(machine, machine->isa->system_calls.result_register, UNKNOWN);
		break;
	default:
		break;
	}
	lose(machine, op->clobbers);
}

void machine_maybe_run(struct machine *machine, const struct op *op)
{
	set(machine, op->rd, UNKNOWN);
	if (op->writeback)
		set(machine, op->rn, UNKNOWN);
	for (unsigned i = 0; op->kind == OP_LOAD && i < op->count; i++)
		set(machine, op->list[i], UNKNOWN);
	lose(machine, op->clobbers);
}

struct recovery value_recovery(struct value value)
{
	if (value.kind == VALUE_SUM && value.base < FIRST_FRESH_BASE)
		return recover_sum(value.base, value.offset);
	if (value.kind == VALUE_LOADED && !value.addend)
		return recover_load(value.base, value.offset);
	return recover_nothing();
}

static struct recovery recovery_of(struct value value, struct value cfa)
{
	if (value.base == RULE_CFA)
		return cfa.base == RULE_CFA ? value_recovery(value) : recover_nothing();
	if (value.kind == VALUE_LOADED && value.base == cfa.base && cfa.kind == VALUE_SUM)
		return recover_load(RULE_CFA, offset_difference(value.offset, cfa.offset));
	return value_recovery(value);
}

bool machine_make_rule(const struct machine *machine, struct value target, enum rule_source source,
		       struct rule *rule)
{
	const struct arch *arch = machine->arch;
	const struct value cfa = machine_sp(machine);
	const struct recovery pc = recovery_of(target, cfa);

	if ((cfa.kind != VALUE_SUM && cfa.kind != VALUE_LOADED) ||
	    (cfa.base == arch->sp && cfa.offset < 0) || pc.kind == RECOVER_NOTHING)
		return false;
	*rule = (struct rule){ .source = (uint8_t)source, .cfa = value_recovery(cfa), .pc = pc };
	if (cfa.base == RULE_CFA) {
		rule_save(rule, arch->sp, rule->cfa);
		rule->cfa = value_recovery(machine->old_sp);
	}
	for (unsigned number = 0; number < arch->pc; number++)
		if (arch->callee_saved & REGISTER_BIT(number) && !machine_keeps(machine, number))
			rule_save(rule, number, recovery_of(machine->registers[number], cfa));
	return true;
}
