/*
 * Runs instructions on symbols in place of numbers. Every value is told in terms of the registers
 * and the stack as they were where the run started, which is just what a rule is made of.
 */
#pragma once

#include "arch/symbolic/isa.h"

enum {
	/* Bases from here on each stand for an sp that was realigned or moved by an unknown amount.
	 */
	FIRST_FRESH_BASE = RULE_CFA + 1
};

enum value_kind {
	VALUE_UNKNOWN,
	VALUE_CONSTANT, /* `offset` */
	VALUE_SUM,	/* the first value of register `base`, plus `offset` */
	VALUE_LOADED,	/* the word that lay at that sum, plus `addend` */
};

struct value {
	uint8_t kind; /* enum value_kind */
	uint8_t base;
	int16_t addend; /* 0 unless the isa tracks locals */
	int32_t offset;
};

/* A word of memory that the run has written. */
struct slot {
	struct value address;
	struct value value;
};

struct machine {
	const struct isa *isa;
	const struct arch *arch;		/* the same as isa->arch */
	struct value registers[REGISTER_LIMIT]; /* the pc's is what was last loaded into it */
	struct value link_source;		/* where lr was loaded from, if it was */
	struct value old_sp; /* the local that sp was reloaded from; RULE_CFA is then its base */
	uint8_t fresh_bases; /* how many are in use */
	uint64_t saved;	     /* a bit for each slot in use */
	struct slot slots[REGISTER_LIMIT]; /* by register, unless the isa tracks locals */
};

void machine_init(struct machine *machine, const struct isa *isa);

/* Does what `op` does to registers and memory. The flow of control is the caller's business. */
void machine_run(struct machine *machine, const struct op *op, const struct code *code);

/* The same for an instruction that may or may not run, and that leaves sp alone. */
void machine_maybe_run(struct machine *machine, const struct op *op);

/* Loses the registers that a callee need not keep. */
void machine_call(struct machine *machine);

struct value machine_load(const struct machine *machine, struct value address);
struct value machine_add(const struct machine *machine, struct value value, int32_t number);

/* Whether a system call made now would end the thread. */
bool machine_asks_exit(const struct machine *machine);

/* Whether sp has risen above the stack word at `address`. */
bool machine_has_popped(const struct machine *machine, struct value address);

/* Whether the register is saved in a word that is still on the stack. Not with `tracks_locals`. */
bool machine_has_slot(const struct machine *machine, unsigned number);

/* The rule for where the run started, if it now returns to `target`. Else `rule` is untouched. */
bool machine_make_rule(const struct machine *machine, struct value target, enum rule_source source,
		       struct rule *rule);

/* How the registers and the stack where the run started give the value. */
struct recovery value_recovery(struct value value);

static inline struct value value_sum(unsigned base, int32_t offset)
{
	return (struct value){ .kind = VALUE_SUM, .base = (uint8_t)base, .offset = offset };
}

static inline bool value_equal(struct value left, struct value right)
{
	return memcmp(&left, &right, sizeof left) == 0;
}

static inline bool value_is_first(struct value value, unsigned number)
{
	return value.kind == VALUE_SUM && value.base == number && value.offset == 0;
}

static inline bool machine_keeps(const struct machine *machine, unsigned number)
{
	return value_is_first(machine->registers[number], number);
}

/* Whether the register holds the first sp plus a constant. */
static inline bool machine_counts_from_sp(const struct machine *machine, unsigned number)
{
	return machine->registers[number].kind == VALUE_SUM &&
	       machine->registers[number].base == machine->arch->sp;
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
