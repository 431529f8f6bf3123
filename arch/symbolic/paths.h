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

	/* For the user to keep, where calls push the return address. */
	bool has_just_pushed;  /* the last instruction that was no call did */
	bool has_lowered_sp;   /* the last instruction that moved sp did */
	bool may_have_strayed; /* since the call at `call_sp`, it met padding or a new frame */
	struct value call_sp;  /* the highest sp at any call */

	struct machine machine; /* last, as are its slots */
};

typedef VECTOR(struct path) waiting_paths;

struct paths {
	struct path path; /* about to run `op` */
	struct op op;
	unsigned calls;	   /* that this path has passed */
	bool follows_call; /* `op` is the first after the last of those */
	bool unfinished;   /* some path ran into what is no code, or a limit was reached */

	const struct site *site;
	bool running;
	unsigned budget;
	waiting_paths now, later; /* with `calls` behind them, and with one more */
	waiting_paths postponed;

	struct map seen;
};

/* Starts with every register at its first value; the user may then adjust `path`. */
void paths_init(struct paths *paths, const struct site *site, const struct isa *isa,
		uint64_t address, unsigned budget);
void paths_fini(struct paths *paths);

/* After paths_init(): the start is a return address, whose call counts as the first. */
void paths_start_after_call(struct paths *paths);

/* Moves to the next instruction of this path, or else of another. False when none is left. */
bool paths_next(struct paths *paths);

/*
 * Runs the instruction shown and follows its branches; a path that is not run ends. Returns true
 * where the path ends in a jump to a loaded or unknown address, with the machine as it is then.
 */
bool paths_run(struct paths *paths);

/* In place of running it: shows the instruction again once no other path is left. */
void paths_postpone(struct paths *paths);

/* Whether the instruction shown is the site, or the call that returns there. */
static inline bool paths_are_at_site(const struct paths *paths)
{
	if (!paths->site->is_return)
		return paths->path.address == paths->site->address;
	return op_is_call(&paths->op) &&
	       paths->path.address + paths->op.length == paths->site->address;
}

/* Whether code can go on at `address` after a call that ends there. */
bool paths_can_resume(const struct site *site, const struct isa *isa, uint64_t address);

/* The state of an IT block after one more of its instructions. */
static inline uint8_t it_state_advance(uint8_t state)
{
	return state & 7 ? (uint8_t)((state & 0xe0) | (state << 1 & 0x1f)) : 0;
}
