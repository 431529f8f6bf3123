/*
 * Rules from the instructions themselves, for code that has no table and no symbols, on
 * architectures with a link register.
 *
 * There are two ways to read a frame. Looking ahead runs from the site to a return, and sees what
 * the epilogue undoes; it needs no start of the function, and suits half-built frames. Looking
 * behind finds the prologue and runs from there to the site, for code that never returns. Neither
 * assumes any layout, so each compiler's frame register is found by how the code uses it.
 */
#pragma once

#include "arch/symbolic/isa.h"

enum outlook {
	OUTLOOK_NONE,
	OUTLOOK_DOUBTFUL, /* the frame depends on the flags, which samples lack */
	OUTLOOK_EXITS,	  /* the thread ends, with no call on the way */
	OUTLOOK_STAYS,	  /* loops for ever; the rule holds if there is no prologue */
	OUTLOOK_LEAVES,	  /* jumps through a register with lr untouched, as a tail call or a leaf's
			     switch */
	OUTLOOK_BORROWS,  /* returns through a word in its caller's frame, as some assembly does */
	OUTLOOK_ENTERS,	  /* comes to a prologue, and then to no return */
	OUTLOOK_RETURNS,  /* the rule is sure */
};

/* `calls` is how many calls a path may pass. */
enum outlook analysis_look_ahead(const struct site *site, const struct isa *isa, unsigned calls,
				 struct rule *rule);

/* The first jump through a register that a site leads to: a goto, a switch or a tail call. */
struct dispatch {
	uint64_t address;
	int32_t rise;	  /* of sp on the way */
	bool is_in_frame; /* the code around it proves that it is no tail call */
};

bool analysis_find_dispatch(const struct site *site, const struct isa *isa,
			    struct dispatch *dispatch);

/*
 * The rule of a label, which may be reached by no branch and come to no return. It has the frame
 * of its function's first such jump. False if nothing shows that the site is one.
 */
bool analysis_read_label(const struct site *site, const struct isa *isa,
			 const struct dispatch *dispatch, struct rule *rule);

enum hindsight {
	HINDSIGHT_NONE,
	HINDSIGHT_SURROUNDED, /* no rule, but the site seems to be a label inside a frame */
	HINDSIGHT_PAST_CALLS, /* one of which might never return */
	HINDSIGHT_SURE,
};

enum hindsight analysis_look_behind(const struct site *site, const struct isa *isa,
				    struct rule *rule);

/*
 * The registers at the site, in terms of those at the function's start. False unless the prologue
 * alone lowers sp, so that every way to the site leaves a frame of that size.
 */
struct machine;
bool analysis_read_fixed_frame(const struct site *site, const struct isa *isa,
			       struct machine *at_site);

/* Whether the site is in the code at the file's entry point, past at least `calls`. */
bool analysis_is_in_entry(const struct site *site, const struct isa *isa, unsigned calls);

/* Whether the instructions up to the site take sp from a scratch register, as in longjmp. */
bool analysis_has_switched_stacks(const struct site *site, const struct isa *isa);

/* Weighs the above. False where they give nothing, or disagree. */
bool analysis_find_rule(const struct site *site, const struct isa *isa, struct rule *rule);

/* The hook of that name in struct arch. */
bool analysis_find_frame_base(const struct site *site, const struct isa *isa,
			      const struct rule *rule, int32_t *above_sp);

/* Mends a table's rule for an interrupted pc in a prologue or epilogue that it leaves out. */
void analysis_correct_rule(const struct site *site, const struct isa *isa, struct rule *rule);
