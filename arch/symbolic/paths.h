/*
 * Explores the paths that code can take from one place, each with a machine of its own.
 *
 * The explorer shows its user one instruction at a time, before it runs, and takes no branch
 * twice. Any call may be one that never returns, with data or another function behind it, so
 * paths that pass fewer calls come first.
 */
#pragma once

#include "arch/symbolic/machine.h"
#include "base/map.h"
#include "base/vector.h"

struct path {
	uint64_t address;
	uint8_t it_state; /* as in the CPSR */
	uint8_t assumed;  /* a condition that holds, or CONDITION_ALWAYS */
	uint8_t compared; /* the register last compared with a number, and the number */
	uint32_t bound;
	bool guessed;	 /* it took the next instruction for the target of a jump */
	bool after_call; /* it is not yet known whether there is code here */
	struct machine machine;
};

typedef VECTOR(struct path) waiting_paths;

struct paths {
	struct path path; /* about to run `op` */
	struct op op;
	unsigned calls;	 /* that this path has passed */
	bool unfinished; /* some path ran into what is no code, or a limit was reached */

	const struct site *site;
	bool running;
	unsigned budget;
	waiting_paths now, later; /* with `calls` behind them, and with one more */

	struct map seen;
};

/* Starts with every register at its first value; the user may then adjust `path`. */
void paths_init(struct paths *paths, const struct site *site, const struct isa *isa,
		uint64_t address, unsigned budget);
void paths_fini(struct paths *paths);

/* Moves to the next instruction of this path, or else of another. False when none is left. */
bool paths_next(struct paths *paths);

/*
 * Runs the instruction shown and follows its branches; a path that is not run ends. Returns true
 * where the path ends in a jump to a loaded or unknown address, with the machine as it is then.
 */
bool paths_run(struct paths *paths);

/* Whether code can go on at `address` after a call that ends there. */
bool paths_can_resume(const struct site *site, const struct isa *isa, uint64_t address);

/* Whether `op` saves lr as a prologue does. */
bool op_saves_link(const struct op *op, const struct isa *isa);

/* Whether it stores lr as arm64 does in a frame with no record, but also to spill a value. */
bool op_may_save_link(const struct op *op, const struct isa *isa);

/* Whether `op` writes sp. */
bool op_moves_sp(const struct op *op, const struct arch *arch);

/* The state of an IT block after one more of its instructions. */
static inline uint8_t it_state_advance(uint8_t state)
{
	return state & 7 ? (uint8_t)((state & 0xe0) | (state << 1 & 0x1f)) : 0;
}
