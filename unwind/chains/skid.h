/*
 * Precise samples (PEBS, IBS). The processor notes the pc of the event, and the interrupt comes
 * some instructions later: the skid. Chains and dumps are read only then. The registers are those
 * of the interrupt with the earlier pc, or on recent kernels all the earlier ones, and no file says
 * which. So the event's pc gets callers only where the code confirms them.
 */
#pragma once

#include "unwind/chains/reentry.h"

/* What the stack of a precise sample is judged with. All is borrowed. */
struct skid {
	struct walker *walker;
	struct edges *edges;
	struct reentry *reentry;
	const struct walk_subject *subject;
};

/* Replaces the walk with that of the sample's dump. */
void skid_walk_dump(const struct skid *skid, const struct sample *sample, struct walk *walk);

/*
 * Turns the stack at the interrupt into that at the event. It stays as it is where the function of
 * the event is unknown, as in JIT code, since it is a true stack too.
 */
void skid_rewind(const struct skid *skid, uint64_t precise_pc, struct walk *walk);
