/*
 * The caller of a leaf whose return address is in a link register that we were not given, as for
 * a blocked thread.
 *
 * The caller has saved its own return address on the stack, and the call before that address names
 * it. So it is the one function, among those that such words name, that both calls the leaf and
 * saves its return address in just that word.
 */
#pragma once

#include "unwind/walk/walk.h"

struct leaf_caller {
	uint64_t function;
	uint64_t return_address;
	bool is_only_call; /* else it is one of several that the function makes to the leaf */
};

/* `sp` is the caller's. False unless exactly one function fits. Entries may be added. */
bool leaf_find_caller(struct walker *walker, const struct walk_subject *subject,
		      const struct stack_view *stack, uint64_t pc, uint64_t sp,
		      struct leaf_caller *caller);
