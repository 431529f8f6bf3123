#include "arch/symbolic/machine.h"

static const struct value UNKNOWN = { .kind = VALUE_UNKNOWN };

static struct value constant(int32_t number)
{
	return (struct value){ .kind = VALUE_CONSTANT, .offset = number };
}

static struct value first_value(unsigned number)
{
	return (struct value){ .kind = VALUE_SUM, .base = (uint8_t)number };
}

static struct value plus(struct value value, int32_t number)
{
	if (value.kind == VALUE_LOADED && number)
		return UNKNOWN;
	value.offset = offset_sum(value.offset, number);
	return value;
}

void machine_init(struct machine *machine, const struct isa *isa)
{
	*machine = (struct machine){ .isa = isa, .arch = isa->arch };
	for (unsigned number = 0; number < isa->arch->pc; number++)
		machine->registers[number] = first_value(number);
}

static struct value get(const struct machine *machine, unsigned number)
{
	if (number == NO_REGISTER)
		return constant(0);
	return number == machine->arch->pc ? UNKNOWN : machine->registers[number];
}

static void set(struct machine *machine, unsigned number, struct value value)
{
	if (number == machine->arch->link)
		machine->link_source = UNKNOWN;
	if (number != NO_REGISTER)
		machine->registers[number] = value;
}

static void lose(struct machine *machine, uint64_t registers)
{
	for (; registers; registers &= registers - 1)
		set(machine, (unsigned)__builtin_ctzll(registers), UNKNOWN);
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

static unsigned register_saved_at(const struct machine *machine, struct value address)
{
	for (uint64_t left = machine->saved; left; left &= left - 1) {
		const unsigned number = (unsigned)__builtin_ctzll(left);
		const struct value slot = machine->slots[number].address;

		if (slot.offset == address.offset && slot.base == address.base)
			return number;
	}
	return NO_REGISTER;
}

static struct value load(const struct machine *machine, struct value address)
{
	if (address.kind != VALUE_SUM)
		return UNKNOWN;
	if (is_on_stack(machine, address)) {
		const unsigned number = register_saved_at(machine, address);

		if (number != NO_REGISTER)
			return machine->slots[number].value;
		if (address.base == machine->arch->sp && address.offset < 0)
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
static void store(struct machine *machine, struct value address, unsigned number, bool pushes)
{
	const struct value value = get(machine, number);

	if (!is_on_stack(machine, address))
		return;

	const unsigned overwritten = register_saved_at(machine, address);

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

static void transfer(struct machine *machine, const struct op *op)
{
	const struct value base = get(machine, op->rn);
	struct value address = plus(base, op->value);

	if (op->kind == OP_LOAD && op->writeback)
		set(machine, op->rn, plus(base, op->writeback));
	for (unsigned i = 0; i < op->count;
	     i++, address = plus(address, machine->arch->word_size)) {
		if (op->kind == OP_STORE) {
			store(machine, address, op->list[i], op->writeback < 0);
			continue;
		}
		set(machine, op->list[i], load(machine, address));
		if (op->list[i] == machine->arch->link && address.kind == VALUE_SUM)
			machine->link_source = address;
	}
	if (op->kind == OP_STORE && op->writeback)
		set(machine, op->rn, plus(base, op->writeback));
}

static struct value add_register(struct value left, struct value right, int32_t factor)
{
	if (right.kind == VALUE_CONSTANT)
		return plus(left, (int32_t)((uint32_t)right.offset * (uint32_t)factor));
	return left.kind == VALUE_CONSTANT && factor == 1 ? plus(right, left.offset) : UNKNOWN;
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
		set(machine, op->rd, plus(get(machine, op->rn), op->value));
		break;
	case OP_ADD_REGISTER:
		set(machine, op->rd,
		    add_register(get(machine, op->rn), get(machine, op->rm), op->value));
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

static struct recovery recovery_of(struct value value, struct value cfa)
{
	if (value.kind == VALUE_SUM)
		return recover_sum(value.base, value.offset);
	if (value.kind != VALUE_LOADED)
		return recover_nothing();
	if (value.base == cfa.base && cfa.kind == VALUE_SUM)
		return recover_load(RULE_CFA, offset_difference(value.offset, cfa.offset));
	return recover_load(value.base, value.offset);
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
	*rule = (struct rule){ .source = (uint8_t)source,
			       .cfa = recovery_of(cfa, UNKNOWN),
			       .pc = pc };
	for (unsigned number = 0; number < arch->pc; number++)
		if (arch->callee_saved & REGISTER_BIT(number) && !machine_keeps(machine, number))
			rule_save(rule, number, recovery_of(machine->registers[number], cfa));
	return true;
}
