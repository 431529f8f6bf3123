/*
 * One thread's short waits, over a fraction of a second. Their total is known exactly, and the
 * stacks only of those that a tick selected, so the total is shared out by the ticks.
 *
 * A total for each length of wait would leave less to chance, but is biased: where cgrec shares a
 * CPU with the thread, it makes the waits that it looks at a little longer than the others.
 */
#pragma once

#include "record/waiting/blocked_stack.h"

enum {
	ACCOUNT_SIZE = 24
};

struct account_entry {
	struct wait_stack stack;
	uint64_t weight;
};

/* All zero is an empty account. */
struct account {
	uint64_t total;
	uint64_t missed;      /* the weight of ticks whose stack is unknown */
	uint64_t tick_weight; /* the most that a tick stood for */
	size_t count;
	struct account_entry entries[ACCOUNT_SIZE];
};

/* The account must not be full. */
void account_add_ticks(struct account *account, struct wait_stack stack, uint64_t weight);

static inline bool account_is_full(const struct account *account)
{
	return account->count == ACCOUNT_SIZE;
}

/* After catalog_forget_stacks(). */
void account_forget_stacks(struct account *account);

/* Turns each entry's weight, and `missed`, into time. */
void account_share_out(struct account *account);
