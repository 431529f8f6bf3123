/*
 * How to step from a frame to its caller. Every source of knowledge (CFI, exidx, reading the
 * instructions, the frame pointer) yields this one row, and one executor runs it.
 *
 * Every recovery reads the registers of the frame being left. The caller's sp is the CFA, unless
 * the rule recovers sp itself. A callee-saved register that the rule does not mention keeps its
 * value, and any other becomes unknown.
 */
#pragma once

#include "arch/registers.h"

#include <stddef.h>

enum {
	RULE_CFA = REGISTER_LIMIT, /* as a base: the frame's CFA, in place of a register */
};

enum recovery_kind {
	RECOVER_NOTHING,    /* the value is lost */
	RECOVER_SUM,	    /* base + offset */
	RECOVER_LOAD,	    /* the word on the stack at base + offset */
	RECOVER_EXPRESSION, /* `offset` numbers a DWARF expression; only CFI makes these */
};

struct recovery {
	uint8_t kind;	/* enum recovery_kind */
	uint8_t base;	/* a DWARF register number, or RULE_CFA */
	uint8_t target; /* in `saved`: the caller's register that this gives */
	uint8_t unused; /* 0, since rules are compared as bytes */
	int32_t offset;
};

enum rule_source {
	RULE_FROM_TABLE, /* trusted; after any other, the return address must follow a call */
	RULE_FROM_INSTRUCTIONS,
	RULE_FROM_FRAME_POINTER,
};

enum rule_flag {
	RULE_ROOT = 1 << 0,   /* a thread's outermost frame: the rest of the rule is ignored */
	RULE_SIGNAL = 1 << 1, /* the caller was interrupted, so its pc is no return address */
	RULE_THUMB = 1 << 2,  /* the code at this site is Thumb */
	RULE_THROWS = 1 << 3, /* the frame of an unwinder, which may overwrite its return address */
	RULE_CLONES = 1 << 4, /* just after the clone system call: in the new thread, the root */
	RULE_LEAVES_STACK = 1 << 5, /* the caller may be on another stack, at any address */
	RULE_HAS_FRAME_RECORD =
		1 << 6,		  /* fp points at the saved fp, whatever the CFA counts from */
	RULE_IS_ASSUMED = 1 << 7, /* the code could not be read */
};

/* Start from all zero. */
struct rule {
	uint8_t source; /* enum rule_source */
	uint8_t flags;	/* enum rule_flag */
	uint16_t saved_count;
	struct recovery cfa;
	/* The caller's pc. In a leaf that is recover_sum(link register, 0). */
	struct recovery pc;
	struct recovery saved[REGISTER_LIMIT];
};

static inline struct recovery recover_sum(unsigned base, int32_t offset)
{
	return (struct recovery){ .kind = RECOVER_SUM, .base = (uint8_t)base, .offset = offset };
}

static inline struct recovery recover_load(unsigned base, int32_t offset)
{
	return (struct recovery){ .kind = RECOVER_LOAD, .base = (uint8_t)base, .offset = offset };
}

static inline struct recovery recover_nothing(void)
{
	return (struct recovery){ .kind = RECOVER_NOTHING };
}

/* NULL if the rule does not mention the register. */
static inline const struct recovery *rule_find_saved(const struct rule *rule, unsigned target)
{
	for (unsigned i = 0; i < rule->saved_count; i++)
		if (rule->saved[i].target == target)
			return &rule->saved[i];
	return NULL;
}

/* Says how to find the caller's `target`, below REGISTER_LIMIT, in place of any earlier way. */
static inline void rule_save(struct rule *rule, unsigned target, struct recovery how)
{
	unsigned index = 0;

	while (index < rule->saved_count && rule->saved[index].target != target)
		index++;
	if (index == rule->saved_count)
		rule->saved_count++;
	how.target = (uint8_t)target;
	rule->saved[index] = how;
}
