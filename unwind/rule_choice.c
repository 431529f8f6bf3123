#include "unwind/rule_choice.h"

#include "unwind/go.h"
#include "unwind/plain_row.h"

enum {
	ENTRY_CODE_SIZE = 128
};

static bool is_trampoline(const struct arch *arch, const struct site *site, struct rule *rule)
{
	*rule = (struct rule){ 0 };
	return arch->signal_rule && arch->signal_rule(site, rule);
}

static enum finding ask_architecture(const struct arch *arch, const struct site *site,
				     struct rule *rule)
{
	*rule = (struct rule){ 0 };
	return arch->find_rule(site, rule) ? FOUND_RULE : FOUND_NO_RULE;
}

/*
 * Reading the code of every site would make a large program's whole text resident. It is left
 * unread where a row runs across a return address, which is so never at a function's start.
 */
static bool may_be_trampoline(const struct object *object, const struct site *site,
			      const struct cfi_row *row, bool in_eh_frame)
{
	return !in_eh_frame || object->arch->correct_rule ||
	       (site->is_return && row->end <= site->address);
}

/* The rows of longjmp and setcontext give where they are going, not who called them. */
static bool describes_destination(const struct arch *arch, const struct rule *rule)
{
	return rule_find_saved(rule, arch->sp);
}

/* Where gcc realigns the stack, its rows go on reading slots that the epilogue has popped. */
static bool may_be_stale(const struct arch *arch, const struct rule *rule)
{
	const struct recovery *fp = rule_find_saved(rule, arch->fp);

	return fp && fp->base == arch->fp &&
	       (rule->cfa.base != arch->fp || rule->cfa.kind == RECOVER_LOAD);
}

/* Whether the row is believed at each address inside it, with no look at the code there. */
static bool holds_throughout(const struct object *object, const struct rule *rule)
{
	return !object->is_go && !object->arch->correct_rule && !rule->flags &&
	       !describes_destination(object->arch, rule) && !may_be_stale(object->arch, rule);
}

/* A row for an interrupted pc is the least tested kind, since no exception passes through it. */
static enum finding review_row(struct object *object, struct site *site, enum finding finding,
			       struct rule *rule)
{
	const struct arch *arch = object->arch;
	const bool is_untrue = describes_destination(arch, rule);
	struct rule read;

	/* The last instructions of a throw already describe the handler's frame. */
	if ((rule->flags & RULE_THROWS) && !rule_find_saved(rule, arch->fp) &&
	    arch->link == arch->pc)
		return FOUND_NO_RULE;
	/* i386's _start calls a thunk that shares its row. */
	if (is_untrue || may_be_stale(arch, rule) ||
	    ((rule->flags & RULE_ROOT) && arch->id == ARCH_I386)) {
		object_add_function(object, site);
		if (ask_architecture(arch, site, &read) == FOUND_RULE) {
			*rule = read;
			return FOUND_RULE;
		}
	}
	if (is_untrue)
		return FOUND_NO_RULE;
	if (arch->correct_rule) {
		object_add_function(object, site);
		arch->correct_rule(site, rule);
	}
	return finding;
}

/* x86's loader starts with no table. Seeking one, and then its symbols, would slow every run. */
static bool is_loader_start(const struct object *object, const struct site *site, struct rule *rule)
{
	const struct arch *arch = object->arch;

	return arch->link == arch->pc && site->is_return &&
	       site->address - site->entry < ENTRY_CODE_SIZE &&
	       strstr(object->file->path, "/ld-") &&
	       ask_architecture(arch, site, rule) == FOUND_RULE && (rule->flags & RULE_ROOT);
}

static enum finding choose_with_tables(struct object *object, struct site *site,
				       struct string_set *expressions, struct rule *rule,
				       struct reach *reach)
{
	const struct arch *arch = object->arch;
	const uint64_t inside = site->address - site->is_return;
	struct cfi_row row;
	const bool is_plain = plain_row_find(&object->plain_rows, arch, inside, &row);

	if (!is_plain && is_loader_start(object, site, rule))
		return FOUND_RULE;

	const bool in_eh_frame =
		is_plain || cfi_find_row(object_eh_frame(object), arch, inside, expressions, &row);
	const bool has_row = in_eh_frame || cfi_find_row(object_debug_frame(object), arch, inside,
							 expressions, &row);

	if (may_be_trampoline(object, site, &row, in_eh_frame) && is_trampoline(arch, site, rule))
		return FOUND_TRAMPOLINE;
	if (!has_row) {
		object_add_function(object, site);
		return ask_architecture(arch, site, rule);
	}
	*rule = row.rule;
	if (rule->flags & RULE_SIGNAL)
		return FOUND_TRAMPOLINE;
	if (is_plain && row.start < site->address && site->address < row.end &&
	    holds_throughout(object, rule))
		*reach = (struct reach){ (uint16_t)MIN(site->address - row.start - 1, UINT16_MAX),
					 (uint16_t)MIN(row.end - site->address - 1, UINT16_MAX) };

	const enum finding finding = in_eh_frame ? FOUND_RULE : FOUND_UNSURE_TABLE;

	return site->is_return ? finding : review_row(object, site, finding, rule);
}

enum finding rule_choose(struct object *object, struct site *site, bool ignores_tables,
			 struct string_set *expressions, struct rule *rule, struct reach *reach)
{
	const enum go_role role = object->is_go
					  ? go_role_at(&object->go, site->address - site->is_return)
					  : GO_NOT_GO;
	enum finding finding;

	if (role == GO_ENTERS_SYSTEM_STACK) {
		*rule = (struct rule){ .flags = RULE_ROOT };
		return FOUND_RULE;
	}
	if (ignores_tables || role == GO_BORROWS_SYSTEM_STACK) {
		object_add_function(object, site);
		finding = ask_architecture(object->arch, site, rule);
	} else {
		finding = choose_with_tables(object, site, expressions, rule, reach);
	}
	if (finding != FOUND_NO_RULE)
		go_amend_rule(role, object->arch, site, rule);
	return finding;
}

enum finding rule_choose_from_code(const struct arch *arch, const struct site *site,
				   struct rule *rule)
{
	return is_trampoline(arch, site, rule) ? FOUND_TRAMPOLINE
					       : ask_architecture(arch, site, rule);
}
