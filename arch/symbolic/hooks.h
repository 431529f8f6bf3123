/* The hooks of struct arch, for an architecture with one instruction set and no tables of its own.
 */
#pragma once

#include "arch/symbolic/isa.h"

bool hooks_find_rule(const struct site *site, const struct isa *isa, struct rule *rule);
void hooks_correct_rule(const struct site *site, const struct isa *isa, struct rule *rule);
