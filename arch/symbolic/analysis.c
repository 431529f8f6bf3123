#include "arch/symbolic/analysis.h"

#include "arch/symbolic/machine.h"

#include <limits.h>

static bool same_frame(const struct rule *left, const struct rule *right)
{
	return memcmp(&left->cfa, &right->cfa, sizeof left->cfa) == 0 &&
	       memcmp(&left->pc, &right->pc, sizeof left->pc) == 0;
}

static bool make_root(struct rule *rule)
{
	*rule = (struct rule){ .source = RULE_FROM_INSTRUCTIONS, .flags = RULE_ROOT };
	return true;
}

bool analysis_find_rule(const struct site *site, const struct isa *isa, struct rule *rule)
{
	const enum outlook outlook = analysis_look_ahead(site, isa, UINT_MAX, rule);
	struct rule behind;

	if (outlook == OUTLOOK_DOUBTFUL)
		return false;
	/* A library's entry point may be any leaf, but a leaf saves lr before it calls. */
	if (analysis_is_in_entry(site, isa, 1))
		return make_root(rule);
	/* Once longjmp has changed stacks, lr is where it will go and not where it was called. */
	if (outlook == OUTLOOK_RETURNS)
		return rule->pc.kind == RECOVER_LOAD || !analysis_has_switched_stacks(site, isa);
	if (analysis_is_in_entry(site, isa, 0))
		return make_root(rule);

	const enum hindsight hindsight = analysis_look_behind(site, isa, &behind);
	const bool trusts_behind = hindsight == HINDSIGHT_SURE ||
				   (hindsight == HINDSIGHT_PAST_CALLS && outlook < OUTLOOK_LEAVES);
	struct dispatch dispatch;

	/* Before a tail call, an epilogue may have reloaded lr, and not yet let go of its word. */
	if (hindsight == HINDSIGHT_PAST_CALLS && outlook == OUTLOOK_LEAVES &&
	    !isa_pushes_link(isa) && memcmp(&rule->cfa, &behind.cfa, sizeof rule->cfa) == 0 &&
	    rule->pc.kind == RECOVER_SUM)
		return true;
	if (!trusts_behind && outlook != OUTLOOK_ENTERS && outlook != OUTLOOK_EXITS &&
	    analysis_find_dispatch(site, isa, &dispatch)) {
		struct rule label;

		if (analysis_read_label(site, isa, &dispatch, &label)) {
			*rule = label;
			return true;
		}
		if (dispatch.is_in_frame)
			return false;
	}
	if (hindsight == HINDSIGHT_NONE) {
		/* The code in which clone() starts a thread calls its function, and then exits. */
		if (outlook == OUTLOOK_EXITS && site->is_return)
			return make_root(rule);
		return outlook >= OUTLOOK_STAYS;
	}
	if (hindsight == HINDSIGHT_SURROUNDED)
		return outlook >= OUTLOOK_BORROWS;
	if (!trusts_behind)
		return outlook == OUTLOOK_ENTERS || same_frame(rule, &behind);
	*rule = behind;
	return true;
}

/* How far above the register that its CFA counts from a rule finds the return address. */
static bool find_link_slot(const struct rule *rule, int32_t *offset)
{
	const bool is_from_cfa = rule->pc.base == RULE_CFA && rule->cfa.kind == RECOVER_SUM;

	*offset = offset_sum(rule->pc.offset, is_from_cfa ? rule->cfa.offset : 0);
	return rule->pc.kind == RECOVER_LOAD && (is_from_cfa || rule->pc.base == rule->cfa.base);
}

bool analysis_find_frame_base(const struct site *site, const struct isa *isa,
			      const struct rule *rule, int32_t *above_sp)
{
	const struct arch *arch = isa->arch;
	struct machine machine;
	struct rule ahead;
	int32_t from_base, from_sp;

	if (rule->cfa.base >= arch->pc || !find_link_slot(rule, &from_base))
		return false;
	/* An epilogue that counts from sp shows that the compiler knew the size. */
	if (analysis_look_ahead(site, isa, UINT_MAX, &ahead) == OUTLOOK_RETURNS &&
	    ahead.cfa.base == arch->sp && find_link_slot(&ahead, &from_sp)) {
		*above_sp = offset_difference(from_sp, from_base);
		return true;
	}
	if (!analysis_read_fixed_frame(site, isa, &machine))
		return false;

	const struct value base = machine.registers[rule->cfa.base];

	*above_sp = offset_difference(base.offset, machine_sp(&machine).offset);
	return base.kind == VALUE_SUM && base.base == arch->sp &&
	       machine_has_slot(&machine, arch->link) &&
	       machine.slots[arch->link].address.offset == offset_sum(base.offset, from_base);
}

static bool is_stale(const struct rule *table, const struct rule *seen, const struct arch *arch)
{
	if (table->flags & RULE_ROOT)
		return true; /* arm64's _start shares its row with a jump to main */
	if (table->pc.kind == RECOVER_LOAD && seen->pc.kind == RECOVER_SUM)
		return true;
	if (table->cfa.base == seen->cfa.base)
		return table->cfa.offset != seen->cfa.offset;
	/* Rules on different registers cannot be compared, so these are the telltale cases. */
	return table->pc.kind == RECOVER_SUM ||
	       (table->cfa.base != arch->sp && !rule_find_saved(seen, table->cfa.base));
}

/* The rows of longjmp give where it is going, first by its argument and then by the new sp. */
static bool is_in_longjmp(const struct site *site, const struct isa *isa, const struct rule *table,
			  bool returns_on_sp)
{
	const struct arch *arch = isa->arch;

	if (table->flags & RULE_ROOT || table->pc.kind != RECOVER_SUM)
		return false;
	if (table->cfa.base == arch->sp || returns_on_sp)
		return analysis_has_switched_stacks(site, isa);
	return !(arch->callee_saved & REGISTER_BIT(table->cfa.base));
}

/* Whether what was seen ahead outranks a table. Where lr is pushed, -pg pushes it twice. */
static bool is_confirmed(const struct site *site, const struct isa *isa, enum outlook outlook,
			 bool is_root, const struct rule *seen)
{
	struct rule behind;

	return outlook == OUTLOOK_RETURNS ||
	       (outlook == OUTLOOK_ENTERS && (is_root || !isa_pushes_link(isa))) ||
	       (analysis_look_behind(site, isa, &behind) >= HINDSIGHT_PAST_CALLS &&
		same_frame(seen, &behind));
}

void analysis_correct_rule(const struct site *site, const struct isa *isa, struct rule *rule)
{
	const bool is_root = rule->flags & RULE_ROOT;
	struct rule seen;

	if (rule->flags & RULE_SIGNAL ||
	    (is_root ? analysis_is_in_entry(site, isa, 1) : rule->cfa.kind != RECOVER_SUM))
		return;

	/* A table that starts late still shows the return address in lr, or above the frame. */
	const unsigned calls =
		is_root || rule->pc.kind == RECOVER_SUM || rule->pc.offset >= 0 ? UINT_MAX : 0;
	const enum outlook outlook = analysis_look_ahead(site, isa, calls, &seen);

	/* The row that marks arm64's _start as the root begins one instruction late. */
	if (outlook == OUTLOOK_NONE && site->entry && site->address == site->entry) {
		make_root(rule);
		rule->source = RULE_FROM_TABLE;
		return;
	}
	if (is_in_longjmp(site, isa, rule,
			  outlook == OUTLOOK_RETURNS && seen.cfa.base == isa->arch->sp)) {
		rule->pc = recover_nothing();
		return;
	}
	if (outlook < OUTLOOK_LEAVES) {
		/* The rows of a function that never returns can lag behind its prologue too. */
		if (is_root || rule->pc.kind != RECOVER_SUM || !site->function_end ||
		    analysis_look_behind(site, isa, &seen) != HINDSIGHT_SURE ||
		    !is_stale(rule, &seen, isa->arch))
			return;
	} else if (!is_stale(rule, &seen, isa->arch) ||
		   !is_confirmed(site, isa, outlook, is_root, &seen)) {
		return;
	}
	*rule = seen;
	rule->source = RULE_FROM_TABLE;
}
