/*
 * Writes the machine code that counts calls: a jump over a function's first instructions, and a
 * trampoline that calls the counter, runs a copy of those instructions and jumps back.
 * record/probes/patch.h decides what to patch.
 */
#pragma once

#include "arch/arch.h"
#include "arch/patch_records.h"
#include "base/buffer.h"
#include "base/map.h"

struct trampolines {
	uint64_t address; /* ELF address, modulo 2^64. A jump to the counter lies there. */
	struct buffer code;
	VECTOR(struct code_move) moves;
};

/* What an architecture needs to know about one function. */
struct patch_job {
	const struct arch *arch;
	struct code code;	   /* its section */
	const struct map *entered; /* the addresses that something jumps to */
	uint64_t entry;
	uint64_t end;
	uint64_t entry_copy; /* where the first instruction now is, after the counting */

	uint64_t address; /* of the patch at hand */
	uint64_t last;	  /* the last instruction that it must displace */
	uint64_t rest;	  /* the first that it has left in place */
};

/* An address in an instruction's operand, which may lead to code. */
struct reference {
	enum {
		REFERENCE_NONE,
		REFERENCE_RELATIVE,  /* to the pc: a label, or a table of 32-bit offsets from itself
				      */
		REFERENCE_TABLE,     /* an indexed table of addresses */
		REFERENCE_IMMEDIATE, /* a label, if the program lies at a fixed address */
	} kind;
	uint64_t address;
};

struct patcher {
	uint64_t reach; /* of the jump to a trampoline, less a margin */

	/* Appends a trampoline and fills the patch, or returns false. Only the entry's counts. */
	bool (*add_trampoline)(struct trampolines *out, struct patch_job *job,
			       struct code_patch *patch);

	/*
	 * Decodes an instruction with its reference, in the search for jumps that would land inside
	 * a patch. NULL where a patch displaces only one instruction, so that none can.
	 */
	bool (*read_reference)(const struct code *code, uint64_t address,
			       struct instruction *instruction, struct reference *reference);
};

extern const struct patcher patcher_x86_64, patcher_arm64;

static inline uint64_t patch_job_jump_target(const struct patch_job *job, uint64_t target)
{
	return target == job->entry ? job->entry_copy : target;
}

/* Where the next byte of the trampolines goes. */
static inline uint64_t trampolines_here(const struct trampolines *out)
{
	return out->address + out->code.size;
}

/* Notes that the instruction which is appended next stands for the one at `original`. */
static inline void trampolines_add_move(struct trampolines *out, uint64_t original, uint32_t pushed)
{
	vector_push(&out->moves, (struct code_move){ .copy = (uint32_t)out->code.size,
						     .original = (int32_t)(original - out->address),
						     .pushed = pushed });
}

static inline void trampolines_append_u32(struct trampolines *out, uint64_t value)
{
	const uint32_t bytes = htole32((uint32_t)value);

	buffer_append(&out->code, &bytes, sizeof bytes);
}
