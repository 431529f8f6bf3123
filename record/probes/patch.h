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

#include "arch/arch.h"
#include "base/map.h"
#include "image/points/points.h"
#include "record/probes/table.h"

/* All zero is an empty plan. */
struct patch_plan {
	uint64_t code_address; /* ELF address, modulo 2^64 */
	uint64_t room;	       /* for the code */
	struct buffer code;
	VECTOR(struct count_patch) patches;
	VECTOR(struct count_move) moves;
	site_list looping; /* functions whose loop could not be told from a call */
};

void patch_plan_fini(struct patch_plan *plan);

/* Removes from `functions` those that it can patch. */
void patch_plan_make(struct patch_plan *plan, struct binary *binary, site_list *functions);

/* What an architecture needs to know about one function. */
struct patch_job {
	const struct arch *arch;
	struct code code;	   /* its section */
	const struct map *entered; /* from jump_targets_find() */
	uint64_t entry;
	uint64_t end;
	uint64_t entry_copy; /* where the first instruction now is, after the counting */

	uint64_t address; /* of the patch at hand */
	uint64_t last;	  /* the last instruction that it must displace */
	uint64_t rest;	  /* the first that it has left in place */
};

/* Each appends a trampoline and fills the patch, or returns false. Only the entry's counts. */
bool patch_x86_64(struct patch_plan *plan, struct patch_job *job, struct count_patch *patch);
bool patch_arm64(struct patch_plan *plan, struct patch_job *job, struct count_patch *patch);

static inline uint64_t patch_job_jump_target(const struct patch_job *job, uint64_t target)
{
	return target == job->entry ? job->entry_copy : target;
}

/* Where the next byte of the trampolines goes. */
static inline uint64_t patch_plan_here(const struct patch_plan *plan)
{
	return plan->code_address + plan->code.size;
}

/* Notes that the instruction which is appended next stands for the one at `original`. */
static inline void patch_plan_add_move(struct patch_plan *plan, uint64_t original, uint32_t pushed)
{
	vector_push(&plan->moves,
		    (struct count_move){ .copy = (uint32_t)plan->code.size,
					 .original = (int32_t)(original - plan->code_address),
					 .pushed = pushed });
}

static inline void patch_plan_append_u32(struct patch_plan *plan, uint64_t value)
{
	const uint32_t bytes = htole32((uint32_t)value);

	buffer_append(&plan->code, &bytes, sizeof bytes);
}
