/* Chains that hold the addresses of calls, where the kernel's own hold return addresses. */
#pragma once

#include "unwind/chains/edges.h"

/*
 * Replaces the walk with a processor's record of calls (LBR). It never sees a longjmp or an
 * exception, so it is cut at the first call that cannot have led to the frame inside it.
 */
void call_chain_walk_branches(struct walker *walker, struct edges *edges,
			      const struct walk_subject *subject, struct chain chain,
			      struct walk *walk);

/* Replaces the walk with a chain that another tool has unwound, as far as its code is mapped. */
void call_chain_walk_given(struct walker *walker, const struct walk_subject *subject,
			   struct chain chain, struct walk *walk);
