#include "arch/symbolic/hooks.h"

#include "arch/symbolic/analysis.h"
#include "arch/symbolic/system_calls.h"

/* longjmp and setcontext load sp, and then return to where they are going. */
static bool describes_destination(const struct rule *rule)
{
	return rule->cfa.kind == RECOVER_LOAD && !(rule->flags & RULE_SIGNAL);
}

bool hooks_find_rule(const struct site *site, const struct isa *isa, struct rule *rule)
{
	const bool found =
		analysis_find_rule(site, isa, rule) && !describes_destination(rule) &&
		(rule->pc.kind != RECOVER_SUM || !analysis_has_switched_stacks(site, isa));

	system_calls_mark_clone(site, isa, rule);
	return found;
}

void hooks_correct_rule(const struct site *site, const struct isa *isa, struct rule *rule)
{
	const bool was_loaded = describes_destination(rule);

	analysis_correct_rule(site, isa, rule);
	if (!was_loaded && describes_destination(rule))
		rule->pc = recover_nothing();
	system_calls_mark_clone(site, isa, rule);
}
