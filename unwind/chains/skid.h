/*
 * Precise samples (PEBS, IBS). The processor notes the pc of the event, and the interrupt comes
 * some instructions later: the skid. Chains and dumps are read only then. The registers are those
 * of the interrupt with the earlier pc, or on recent kernels all the earlier ones, and no file says
 * which. So the event's pc gets callers only where the code bears them out.
 */
#pragma once

#include "unwind/chains/edges.h"

/* Replaces the walk with that of the sample's dump. */
void skid_walk_dump(struct walker *walker, struct edges *edges, const struct walk_subject *subject,
		    const struct sample *sample, struct walk *walk);

/*
 * Turns the stack at the interrupt into that at the event. It stays as it is where the function of
 * the event is unknown, as in JIT code, since it is a true stack too.
 */
void skid_rewind(struct walker *walker, struct edges *edges, const struct walk_subject *subject,
		 uint64_t precise_pc, struct walk *walk);
