/* Rules for x86 code that has no table, from reading its instructions. */
#pragma once

#include "arch/arch.h"

/* The hooks of the same names in struct arch. */
bool x86_find_rule(const struct arch *arch, const struct site *site, struct rule *rule);
bool x86_signal_rule(const struct arch *arch, const struct site *site, struct rule *rule);
bool x86_find_frame_base(const struct arch *arch, const struct site *site, const struct rule *rule,
			 int32_t *above_sp);

void x86_frame_pointer_rule(const struct arch *arch, struct rule *rule);
