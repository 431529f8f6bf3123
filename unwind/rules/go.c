#include "unwind/rules/go.h"

#include "base/text.h"

static enum go_role role_at(const struct go_table *table, uint64_t address)
{
	static const struct {
		const char *name;
		enum go_role role;
	} known[] = {
		{ "runtime.systemstack", GO_CALLS_ON_SYSTEM_STACK },
		{ "runtime.mcall", GO_STARTS_SCHEDULER },
		{ "runtime.morestack", GO_CHANGES_STACK },
		{ "runtime.asmcgocall", GO_CALLS_C },
		{ "gogo", GO_CHANGES_STACK },
		{ "time.now", GO_BORROWS_SYSTEM_STACK },
		{ "runtime.nanotime1", GO_BORROWS_SYSTEM_STACK },
		{ "runtime.walltime", GO_BORROWS_SYSTEM_STACK },
		{ "runtime.walltime1", GO_BORROWS_SYSTEM_STACK },
		{ "runtime.vgetrandom1", GO_BORROWS_SYSTEM_STACK },
		{ "runtime.cgocallback", GO_CALLS_BACK },
		{ "runtime.systemstack_switch", GO_STANDS_FOR_SYSTEM_STACK },
	};
	const char *name = go_table_function_at(table, address);

	for (size_t i = 0; name && i < ARRAY_COUNT(known); i++)
		if (text_equal(name, known[i].name))
			return known[i].role;
	return name ? GO_PLAIN : GO_NOT_GO;
}

enum go_role go_role_at(const struct go_table *table, const struct site *site)
{
	const enum go_role role = role_at(table, site->address);

	/* Before Go 1.21, that return address is the function's first byte. */
	return !site->is_return || role == GO_STANDS_FOR_SYSTEM_STACK
		       ? role
		       : role_at(table, site->address - 1);
}

bool go_find_rule(const struct go_table *table, const struct arch *arch, const struct site *site,
		  struct rule *rule)
{
	uint64_t size;

	if (!site->is_return || !(arch->table_faults & TABLES_OMIT_GO_FRAME_RECORD) ||
	    !go_table_frame_size(table, site->address, &size) || size > INT16_MAX)
		return false;
	*rule = (struct rule){ .cfa = recover_sum(arch->sp, (int32_t)size + arch->word_size),
			       .pc = recover_load(RULE_CFA, -arch->word_size) };
	return true;
}

/*
 * A callback from C can move the goroutine's stack. C's fp then points into the old one, which
 * another goroutine may have taken, and nothing in a dump shows that.
 */
bool go_find_last_rule(enum go_role role, const struct go_table *table, const struct arch *arch,
		       const struct site *site, struct rule *rule)
{
	const bool returns = role == GO_CALLS_ON_SYSTEM_STACK || role == GO_CALLS_C;
	uint64_t frame_size;

	*rule = (struct rule){ 0 };
	if (role == GO_STARTS_SCHEDULER && site->is_return)
		rule->flags = RULE_ROOT;
	/* These functions have had frame records since Go 1.21. */
	if (returns && site->is_return && (arch->table_faults & TABLES_OMIT_GO_FRAME_RECORD) &&
	    !(role == GO_CALLS_C && go_table_has_callbacks(table)) &&
	    go_table_frame_size(table, site->address - 1, &frame_size))
		rule->flags = RULE_LEAVES_STACK | (frame_size ? RULE_HAS_FRAME_RECORD : 0);
	return returns || role == GO_STARTS_SCHEDULER || role == GO_CHANGES_STACK;
}

void go_amend_rule(enum go_role role, const struct arch *arch, const struct site *site,
		   struct rule *rule)
{
	const int32_t record_size = 2 * arch->word_size; /* the caller's fp, then the pc */
	const bool is_from_sp = rule->cfa.base == arch->sp;

	if (role == GO_NOT_GO || !(arch->table_faults & TABLES_OMIT_GO_FRAME_RECORD) ||
	    rule->flags || rule->cfa.kind != RECOVER_SUM)
		return;
	if (role == GO_BORROWS_SYSTEM_STACK && !is_from_sp) {
		*rule = (struct rule){ .source = RULE_FROM_INSTRUCTIONS,
				       .flags = RULE_LEAVES_STACK | RULE_HAS_FRAME_RECORD,
				       .cfa = recover_sum(arch->fp, record_size),
				       .pc = recover_load(RULE_CFA, -arch->word_size) };
		rule_save(rule, arch->fp, recover_load(RULE_CFA, -record_size));
	} else if (is_from_sp && rule->cfa.offset >= record_size && site->is_return) {
		rule->flags = RULE_HAS_FRAME_RECORD;
		rule_save(rule, arch->fp, recover_load(RULE_CFA, -record_size));
	} else if (is_from_sp && rule->cfa.offset >= record_size &&
		   !rule_find_saved(rule, arch->fp)) {
		/* In a prologue or an epilogue, the table does not say whose it is. */
		rule_save(rule, arch->fp, recover_nothing());
	}
}
