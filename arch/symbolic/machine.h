/*
 * Runs instructions on symbols in place of numbers. Every value is told in terms of the registers
 * and the stack as they were where the run started, which is just what a rule is made of.
 */
#pragma once

#include "arch/symbolic/isa.h"

enum value_kind {
	VALUE_UNKNOWN,
	VALUE_CONSTANT,
	VALUE_SUM,    /* the first value of register `base`, plus `offset` */
	VALUE_LOADED, /* the word that lay at that sum */
};

struct value {
	uint8_t kind; /* enum value_kind */
	uint8_t base;
	int32_t offset;
};

/* A word of the stack that a register was saved in. */
struct slot {
	struct value address;
	struct value value;
};

struct machine {
	const struct isa *isa;
	const struct arch *arch;		/* the same as isa->arch */
	struct value registers[REGISTER_LIMIT]; /* the pc's is what was last loaded into it */
	struct value link_source;		/* where lr was loaded from, if it was */
	uint64_t saved;				/* the registers that have a slot */
	struct slot slots[REGISTER_LIMIT];
};

void machine_init(struct machine *machine, const struct isa *isa);

/* Does what `op` does to registers and memory. The flow of control is the caller's business. */
void machine_run(struct machine *machine, const struct op *op, const struct code *code);

/* The same for an instruction that may or may not run, and that leaves sp alone. */
void machine_maybe_run(struct machine *machine, const struct op *op);

/* Loses the registers that a callee need not keep. */
void machine_call(struct machine *machine);

/* Whether a system call made now would end the thread. */
bool machine_asks_exit(const struct machine *machine);

/* Whether sp has risen above the stack word at `address`. */
bool machine_has_popped(const struct machine *machine, struct value address);

/* Whether the register is saved in a word that is still on the stack. */
bool machine_has_slot(const struct machine *machine, unsigned number);

/* The rule for where the run started, if it now returns to `target`. Else `rule` is untouched. */
bool machine_make_rule(const struct machine *machine, struct value target, enum rule_source source,
		       struct rule *rule);

static inline bool value_is_first(struct value value, unsigned number)
{
	return value.kind == VALUE_SUM && value.base == number && value.offset == 0;
}

static inline bool machine_keeps(const struct machine *machine, unsigned number)
{
	return value_is_first(machine->registers[number], number);
}

static inline struct value machine_sp(const struct machine *machine)
{
	return machine->registers[machine->arch->sp];
}

static inline struct value machine_link(const struct machine *machine)
{
	return machine->registers[machine->arch->link];
}

/* Offsets come from untrusted code, so they wrap. */
static inline int32_t offset_sum(int32_t left, int32_t right)
{
	return (int32_t)((uint32_t)left + (uint32_t)right);
}

static inline int32_t offset_difference(int32_t left, int32_t right)
{
	return (int32_t)((uint32_t)left - (uint32_t)right);
}
