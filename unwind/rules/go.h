/*
 * Go's tables leave out its frame pointers and its switches of stack. The runtime's functions have
 * kept their names and jobs over many releases, where their instructions have not.
 */
#pragma once

#include "arch/arch.h"
#include "image/symbols/go_table.h"

enum go_role {
	GO_NOT_GO,
	GO_PLAIN,
	GO_CALLS_ON_SYSTEM_STACK, /* and leaves fp on the goroutine's */
	GO_CALLS_C,		  /* likewise */
	GO_STARTS_SCHEDULER,	  /* which serves no goroutine and never returns: a real root */
	GO_CHANGES_STACK,	  /* with no way back that a walk can follow */
	GO_BORROWS_SYSTEM_STACK,  /* for a call of the vDSO, so its table is untrue */
	/*
	 * A callback from C runs on the goroutine that called C. It lays a frame there, which seems
	 * to return to a function that stands for all the frames on the system stack.
	 */
	GO_CALLS_BACK,
	GO_STANDS_FOR_SYSTEM_STACK,
};

enum go_role go_role_at(const struct go_table *table, const struct site *site);

/* The rule that Go's own unwinder would use at a return address. */
bool go_find_rule(const struct go_table *table, const struct arch *arch, const struct site *site,
		  struct rule *rule);

/*
 * Whether the walk stops at a function of that role. The rule is then a root's, or that of
 * FOUND_SWITCH.
 */
bool go_find_last_rule(enum go_role role, const struct go_table *table, const struct arch *arch,
		       const struct site *site, struct rule *rule);

/* Adds what Go's conventions say to a rule that was found for the site. */
void go_amend_rule(enum go_role role, const struct arch *arch, const struct site *site,
		   struct rule *rule);
