#include "arch/arm/analysis.h"

#include <limits.h>

static bool same_step(const struct rule *left, const struct rule *right)
{
	return memcmp(&left->cfa, &right->cfa, sizeof left->cfa) == 0 &&
	       memcmp(&left->pc, &right->pc, sizeof left->pc) == 0;
}

static bool make_root(struct rule *rule)
{
	*rule = (struct rule){ .source = RULE_FROM_INSTRUCTIONS, .flags = RULE_ROOT };
	return true;
}

bool analysis_find_rule(const struct site *site, enum isa isa, struct rule *rule)
{
	const enum outlook outlook = analysis_look_ahead(site, isa, UINT_MAX, rule);
	struct rule behind;

	if (outlook == OUTLOOK_DOUBTFUL)
		return false;
	/* Once longjmp has changed stacks, lr is where it will go and not where it was called. */
	if (outlook == OUTLOOK_RETURNS)
		return rule->pc.kind == RECOVER_LOAD || !analysis_has_switched_stacks(site, isa);
	if (analysis_is_in_entry(site, isa))
		return make_root(rule);

	const enum hindsight hindsight = analysis_look_behind(site, isa, &behind);

	if (hindsight == HINDSIGHT_NONE) {
		/* The code in which clone() starts a thread calls its function, and then exits. */
		if (outlook == OUTLOOK_EXITS && site->is_return)
			return make_root(rule);
		return outlook >= OUTLOOK_STAYS;
	}
	if (hindsight == HINDSIGHT_SURROUNDED)
		return outlook == OUTLOOK_ENTERS;
	if (hindsight == HINDSIGHT_PAST_CALLS && outlook >= OUTLOOK_LEAVES)
		return outlook == OUTLOOK_ENTERS || same_step(rule, &behind);
	*rule = behind;
	return true;
}

static bool restores(const struct rule *rule, unsigned number)
{
	for (unsigned i = 0; i < rule->saved_count; i++)
		if (rule->saved[i].target == number)
			return true;
	return false;
}

void analysis_correct_rule(const struct site *site, enum isa isa, struct rule *rule)
{
	/* A table that starts late still shows the return address in lr. */
	const unsigned calls = rule->pc.kind == RECOVER_SUM ? UINT_MAX : 0;
	struct rule seen;

	if (rule->flags & (RULE_ROOT | RULE_SIGNAL) || rule->cfa.kind != RECOVER_SUM ||
	    analysis_look_ahead(site, isa, calls, &seen) != OUTLOOK_RETURNS)
		return;

	/* Rules on different registers cannot be compared, unless the table's is already gone. */
	const bool is_stale =
		rule->cfa.base == seen.cfa.base
			? rule->cfa.offset != seen.cfa.offset
			: rule->cfa.base != isa_arch(isa)->sp && !restores(&seen, rule->cfa.base);

	if (is_stale || (rule->pc.kind == RECOVER_LOAD && seen.pc.kind == RECOVER_SUM)) {
		*rule = seen;
		rule->source = RULE_FROM_TABLE;
	}
}
