/* Runs one rule over registers and a copy of the stack. It does no I/O and allocates nothing. */
#pragma once

#include "arch/arch.h"
#include "base/string_set.h"
#include "libsample/event.h"

struct machine {
	const struct arch *arch;
	struct stack_view stack;
	/* RECOVER_EXPRESSION's number is a string here: an array of struct operation. */
	const struct string_set *expressions;
	uint64_t missing; /* after EXECUTE_OUTSIDE: the address that could not be read */
	/* More memory of the same instant, or empty: one rule can read from two stacks. */
	struct stack_view other;
};

enum execute_result {
	EXECUTE_DONE,
	EXECUTE_OUTSIDE, /* it needs a word that the view does not hold */
	EXECUTE_INVALID, /* it needs a register that is unknown, or makes no sense */
};

static inline bool stack_view_holds(const struct stack_view *view, uint64_t address, size_t size)
{
	return view->size >= size && address - view->address <= view->size - size;
}

/* A word that the view is known to hold. Every architecture that is walked is little-endian. */
static inline uint64_t stack_view_word(const struct stack_view *view, uint64_t address,
				       unsigned word_size)
{
	struct cursor cursor = cursor_over(view->bytes + (address - view->address), word_size);

	return cursor_word(&cursor, word_size);
}

static inline enum execute_result machine_load(struct machine *machine, uint64_t address,
					       uint64_t *value)
{
	const unsigned word = machine->arch->word_size;
	const struct stack_view *view = stack_view_holds(&machine->stack, address, word)
						? &machine->stack
						: &machine->other;

	if (!stack_view_holds(view, address, word)) {
		machine->missing = address;
		return EXECUTE_OUTSIDE;
	}
	*value = stack_view_word(view, address, word);
	return EXECUTE_DONE;
}

/* On success `caller` has at least its pc, as it was stored, and its sp. */
enum execute_result rule_execute(struct machine *machine, const struct rule *rule,
				 const struct registers *frame, struct registers *caller);
