/*
 * The frame-pointer chain that the kernel follows for user code. The kernel checks nothing, so
 * past the first function that keeps no frame pointer a chain is garbage.
 */
#pragma once

#include "unwind/chains/edges.h"

/*
 * Replaces the walk with the chain, up to the first function that is known to keep no frame record,
 * or the first address that no call can have left. With `allows_gap`, a frame named [gap] stands
 * where the chain skips the caller of a leaf with no frame. Where the code cannot show whether it
 * keeps a record, the next call must be able to lead to it, [gap] stands where it may have done so
 * through others, and the walk ends as STACK_UNCHECKED.
 */
void chain_walk(struct walker *walker, struct edges *edges, const struct walk_subject *subject,
		struct chain chain, bool allows_gap, struct walk *walk);

/*
 * Carries on a walk that ran out of dump or met a switch of stacks, if the chain passed through its
 * outermost frame, and for as long as each further frame is known to keep a frame record. Added
 * frames have no sp.
 */
void chain_extend(struct walker *walker, struct edges *edges, const struct walk_subject *subject,
		  const struct user_state *user, struct chain chain, struct walk *walk);
