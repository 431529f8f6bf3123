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
	GO_ENTERS_SYSTEM_STACK,	 /* counts as the root of that stack */
	GO_BORROWS_SYSTEM_STACK, /* for a call of the vDSO, so its table is untrue */
};

enum go_role go_role_at(const struct go_table *table, uint64_t address);

/* Adds what Go's conventions say to a rule that was found for the site. */
void go_amend_rule(enum go_role role, const struct arch *arch, const struct site *site,
		   struct rule *rule);
