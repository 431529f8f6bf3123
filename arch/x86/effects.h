/*
 * What a run of x86 instructions does to the registers and the stack, in terms of the registers
 * as they were where the run began: its origin.
 */
#pragma once

#include "arch/x86/decode.h"

enum {
	/* Bases from here on stand for an sp that was aligned or moved by an unknown amount. */
	FIRST_FRESH_BASE = X86_REGISTER_COUNT,
	STORE_LIMIT = 20,
};

enum value_kind {
	VALUE_UNKNOWN,
	VALUE_CONSTANT, /* offset */
	VALUE_SUM,	/* base + offset */
	VALUE_LOADED,	/* the word at base + slot, as it was at the origin, + offset */
};

struct value {
	uint8_t kind; /* enum value_kind */
	uint8_t base;
	int32_t slot;
	int32_t offset;
};

struct store {
	struct value address; /* a VALUE_SUM */
	struct value content;
};

struct effects {
	uint8_t word; /* 4 or 8 */
	uint8_t next_base;
	uint8_t store_count;
	struct value registers[X86_REGISTER_COUNT];
	struct store stores[STORE_LIMIT];
};

static inline struct value value_sum(unsigned base, int32_t offset)
{
	return (struct value){ .kind = VALUE_SUM, .base = (uint8_t)base, .offset = offset };
}

static inline bool value_equal(struct value a, struct value b)
{
	return a.kind == b.kind && a.base == b.base && a.slot == b.slot && a.offset == b.offset;
}

struct value value_plus(struct value value, int64_t amount);

/* As a mask of instructions' register numbers, with sp. */
static inline unsigned effects_preserved(const struct effects *effects)
{
	const unsigned both = 1 << X86_BX | 1 << X86_SP | 1 << X86_BP;

	return both | (effects->word == 8 ? 0xf000 : 1 << X86_SI | 1 << X86_DI);
}

void effects_init(struct effects *effects, unsigned word);

/* Any instruction but a call, jump or return. */
void effects_apply(struct effects *effects, const struct x86_instruction *x86);

void effects_push(struct effects *effects, struct value value);

/* Forgets a mask of registers. */
void effects_clobber(struct effects *effects, unsigned registers);

struct value effects_load(const struct effects *effects, struct value address);
