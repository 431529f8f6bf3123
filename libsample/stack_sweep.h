/*
 * Bounds the catalog of a long reading: it drops all stacks but those that are kept one by one,
 * which get new ids. Frames stay as they are. Other holders of stack ids watch `generation`.
 */
#pragma once

#include "libsample/catalog.h"

struct stack_sweep {
	struct catalog *catalog;
	struct stack *old;
	stack_id *new_ids; /* by old id */
	VECTOR(stack_id) pending;
};

void stack_sweep_init(struct stack_sweep *sweep, struct catalog *catalog);
void stack_sweep_fini(struct stack_sweep *sweep);

/* Gives the new id of an old stack. */
stack_id stack_sweep_keep(struct stack_sweep *sweep, stack_id id);

/* Whether the catalog has grown enough, since a sweep left it `kept` stacks, to pay for another. */
bool stack_sweep_is_due(const struct catalog *catalog, size_t kept);
