/*
 * A rule as tests spell it: the CFA, the return address, and the frame registers that it restores.
 * "sp+8 [-4] r7=[-8]" has the last two in the words 4 and 8 bytes below the CFA.
 */
#pragma once

#include "arch/arm/isa.h"
#include "base/buffer.h"

static inline void recovery_text(struct buffer *out, const struct arch *arch, struct recovery how)
{
	const bool loads = how.kind == RECOVER_LOAD;

	if (how.kind == RECOVER_NOTHING) {
		buffer_append_text(out, "lost");
		return;
	}
	if (how.base == arch->link && !loads && !how.offset) {
		buffer_append_text(out, "lr");
		return;
	}
	buffer_append_text(out, loads ? "[" : "");
	if (how.base == arch->sp)
		buffer_append_text(out, "sp");
	else if (how.base != RULE_CFA)
		buffer_printf(out, "r%u", how.base);
	buffer_printf(out, "%+d%s", how.offset, loads ? "]" : "");
}

static inline void rule_text(struct buffer *out, const struct arch *arch, const struct rule *rule)
{
	const bool is_signal = rule->flags & RULE_SIGNAL;

	if (rule->flags & RULE_ROOT) {
		buffer_append_text(out, "root");
		return;
	}
	buffer_append_text(out, rule->flags & RULE_CLONES ? "clone " : "");
	buffer_append_text(out, is_signal ? "signal " : "");
	recovery_text(out, arch, rule->cfa);
	buffer_append_byte(out, ' ');
	recovery_text(out, arch, rule->pc);
	for (unsigned i = 0; i < rule->saved_count; i++) {
		const unsigned target = rule->saved[i].target;

		if (arch->has_thumb ? target == ARM_R7 || (target == ARM_FP && !is_signal)
				    : target == ARM64_FP) {
			buffer_printf(out, " r%u=", target);
			recovery_text(out, arch, rule->saved[i]);
		}
	}
}
