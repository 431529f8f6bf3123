/*
 * Plans how to count the calls of an unmodified program from inside its process.
 *
 * A function's first instructions are replaced with a jump to its trampoline, which calls the
 * preloaded library, runs a copy of those instructions and jumps back. The trampolines lie at a
 * fixed distance from the program, so the library only copies bytes.
 * A loop that leads back to the first instruction is no call, so its jump gets a trampoline too,
 * which goes on at that copy. A function for which this is not certain to be right is left alone.
 */
#pragma once

#include "arch/patch.h"
#include "image/points/points.h"
#include "record/probes/table.h"

/* All zero is an empty plan. */
struct patch_plan {
	struct trampolines trampolines;
	uint64_t room; /* for their code */
	VECTOR(struct code_patch) patches;
	site_list looping; /* functions whose loop could not be told from a call */
};

void patch_plan_fini(struct patch_plan *plan);

/* Removes from `functions` those that it can patch. */
void patch_plan_make(struct patch_plan *plan, struct binary *binary, site_list *functions);
