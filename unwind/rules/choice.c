#include "unwind/rules/choice.h"

#include "unwind/rules/go.h"
#include "unwind/rules/plain_row.h"

enum {
	ENTRY_CODE_SIZE = 128
};

/* A query on its way through the sources. */
struct choice {
	const struct arch *arch;
	struct object *object;
	struct site *site;
	struct string_set *expressions;
	enum go_role go_role;
	struct reach *reach;

	/* Of .eh_frame, which more than one source looks at. */
	struct cfi_row row;
	bool has_row;
	bool is_plain;
	bool asked_libdw;
};

static uint64_t address_inside(const struct site *site)
{
	return site->address - site->is_return;
}

/* libdw is slow to open a table, so it is asked only when a source needs to know. */
static bool has_eh_frame_row(struct choice *choice)
{
	if (choice->object && !choice->has_row && !choice->asked_libdw) {
		choice->asked_libdw = true;
		choice->has_row = cfi_find_row(object_eh_frame(choice->object), choice->arch,
					       address_inside(choice->site), choice->expressions,
					       &choice->row);
	}
	return choice->has_row;
}

static bool read_instructions(const struct choice *choice, struct rule *rule)
{
	*rule = (struct rule){ 0 };
	return choice->arch->find_rule(choice->site, rule);
}

static bool from_instructions(struct choice *choice, struct rule *rule)
{
	if (choice->object)
		object_add_function(choice->object, choice->site);
	return read_instructions(choice, rule);
}

static bool from_go_runtime(struct choice *choice, struct rule *rule)
{
	return choice->go_role != GO_NOT_GO &&
	       go_find_last_rule(choice->go_role, &choice->object->go, choice->arch, choice->site,
				 rule);
}

/* Its instructions cannot show the size of the frame that it lays on another stack. */
static bool from_go_callback(struct choice *choice, struct rule *rule)
{
	return choice->go_role == GO_CALLS_BACK &&
	       go_find_rule(&choice->object->go, choice->arch, choice->site, rule);
}

static bool from_go_stand_in(struct choice *choice, struct rule *rule)
{
	return choice->go_role == GO_STANDS_FOR_SYSTEM_STACK &&
	       go_find_rule(&choice->object->go, choice->arch, choice->site, rule);
}

/* Seeking a table for the loader's first code, and then its symbols, would slow every run. */
static bool from_loader_entry(struct choice *choice, struct rule *rule)
{
	const struct site *site = choice->site;

	return (choice->arch->table_faults & TABLES_OMIT_LOADER_ENTRY) && !choice->is_plain &&
	       site->is_return && site->address - site->entry < ENTRY_CODE_SIZE &&
	       strstr(choice->object->file->path, "/ld-") && read_instructions(choice, rule) &&
	       (rule->flags & RULE_ROOT);
}

/*
 * Reading the code of every site would make a large program's whole text resident. It is left
 * unread where a row runs across a return address, which is so never at a function's start.
 */
static bool from_trampolines(struct choice *choice, struct rule *rule)
{
	const struct arch *arch = choice->arch;
	const struct site *site = choice->site;

	if (!arch->correct_rule && has_eh_frame_row(choice) &&
	    (!site->is_return || site->address < choice->row.end))
		return false;
	*rule = (struct rule){ 0 };
	return arch->signal_rule && arch->signal_rule(site, rule);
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

static bool from_eh_frame(struct choice *choice, struct rule *rule)
{
	const struct cfi_row *row = &choice->row;
	const uint64_t address = choice->site->address;

	if (!has_eh_frame_row(choice))
		return false;
	*rule = row->rule;
	if (choice->is_plain && row->start < address && address < row->end &&
	    holds_throughout(choice->object, rule))
		*choice->reach = (struct reach){
			.before = (uint16_t)MIN(address - row->start - 1, UINT16_MAX),
			.after = (uint16_t)MIN(row->end - address - 1, UINT16_MAX),
		};
	return true;
}

static bool from_debug_frame(struct choice *choice, struct rule *rule)
{
	struct cfi_row row;

	if (!cfi_find_row(object_debug_frame(choice->object), choice->arch,
			  address_inside(choice->site), choice->expressions, &row))
		return false;
	*rule = row.rule;
	return true;
}

static bool from_sframe(struct choice *choice, struct rule *rule)
{
	const struct arch *arch = choice->arch;
	struct sframe_row row;

	if (!sframe_find_row(&choice->object->sframe, address_inside(choice->site), &row))
		return false;
	*rule = (struct rule){ .flags = row.is_root ? RULE_ROOT : 0 };
	if (row.is_root)
		return true;
	rule->cfa = recover_sum(row.is_from_fp ? arch->fp : arch->sp, row.cfa);
	rule->pc =
		row.return_at ? recover_load(RULE_CFA, row.return_at) : recover_sum(arch->link, 0);
	if (row.fp_at)
		rule_save(rule, arch->fp, recover_load(RULE_CFA, row.fp_at));
	/* The format does not say what became of the other registers. */
	for (unsigned number = 0; number < arch->pc; number++)
		if (arch->callee_saved & REGISTER_BIT(number) && number != arch->fp)
			rule_save(rule, number, recover_nothing());
	return row.return_at || arch->has_link_register;
}

/* A row for an interrupted pc is the least tested kind, since no exception passes through it. */
static enum finding review_row(struct choice *choice, enum finding finding, struct rule *rule)
{
	const struct arch *arch = choice->arch;
	const bool is_untrue = describes_destination(arch, rule);
	struct rule read;

	if (rule->flags & RULE_SIGNAL)
		return FOUND_TRAMPOLINE;
	/* A leaf may have saved fp below its sp, where no dump reaches. */
	if (choice->site->is_return && arch->has_back_chain && rule->cfa.base == arch->fp)
		rule->cfa = recover_load(arch->sp, 0);
	/* A call overwrites the link register. riscv64's lazy binder has a table with no rows. */
	if (choice->site->is_return && arch->has_link_register && !(rule->flags & RULE_ROOT) &&
	    rule->pc.kind == RECOVER_SUM && rule->pc.base == arch->link &&
	    from_instructions(choice, &read)) {
		*rule = read;
		return FOUND_RULE;
	}
	if (choice->site->is_return)
		return finding;
	if ((arch->table_faults & TABLES_END_THROW_EARLY) && (rule->flags & RULE_THROWS) &&
	    !rule_find_saved(rule, arch->fp))
		return FOUND_NO_RULE;

	const bool may_be_shared =
		(arch->table_faults & TABLES_SHARE_ROOT_ROW) && (rule->flags & RULE_ROOT);

	if ((is_untrue || may_be_shared || may_be_stale(arch, rule)) &&
	    from_instructions(choice, &read)) {
		*rule = read;
		return FOUND_RULE;
	}
	if (is_untrue)
		return FOUND_NO_RULE;
	if (arch->correct_rule) {
		object_add_function(choice->object, choice->site);
		arch->correct_rule(choice->site, rule);
	}
	return finding;
}

/* In order of trust. The first that has a rule gives it. */
static const struct source_of_rules {
	bool (*find)(struct choice *choice, struct rule *rule);
	enum finding finding;
	bool needs_file;
	bool is_cfi;
	bool ignores_tables; /* it serves a query that does */
} sources[] = {
	{ .find = from_go_runtime, .finding = FOUND_SWITCH, .ignores_tables = true },
	{ .find = from_go_callback, .finding = FOUND_UNSURE_TABLE, .needs_file = true },
	{ .find = from_go_stand_in, .finding = FOUND_TRAMPOLINE, .needs_file = true },
	{ .find = from_loader_entry, .finding = FOUND_RULE, .needs_file = true },
	{ .find = from_trampolines, .finding = FOUND_TRAMPOLINE },
	{ .find = from_eh_frame, .finding = FOUND_RULE, .needs_file = true, .is_cfi = true },
	{ .find = from_debug_frame,
	  .finding = FOUND_UNSURE_TABLE,
	  .needs_file = true,
	  .is_cfi = true },
	{ .find = from_sframe, .finding = FOUND_UNSURE_TABLE, .needs_file = true, .is_cfi = true },
	{ .find = from_instructions, .finding = FOUND_RULE, .ignores_tables = true },
};

static enum finding ask_sources(struct choice *choice, bool ignores_tables, struct rule *rule)
{
	for (size_t i = 0; i < ARRAY_COUNT(sources); i++) {
		const struct source_of_rules *source = &sources[i];

		if ((source->needs_file && !choice->object) ||
		    (ignores_tables && !source->ignores_tables) || !source->find(choice, rule))
			continue;
		return source->is_cfi ? review_row(choice, source->finding, rule) : source->finding;
	}
	return FOUND_NO_RULE;
}

enum finding rule_choose(struct rule_query *query, struct rule *rule, struct reach *reach)
{
	struct object *object = query->object;
	const uint64_t inside = address_inside(&query->site);
	struct choice choice = {
		.arch = query->arch,
		.object = object,
		.site = &query->site,
		.expressions = query->expressions,
		.go_role =
			object && object->is_go ? go_role_at(&object->go, &query->site) : GO_NOT_GO,
		.reach = reach,
	};

	choice.has_row = choice.is_plain =
		object && plain_row_find(&object->plain_rows, query->arch, inside, &choice.row);

	const enum finding finding = ask_sources(
		&choice, query->ignores_tables || choice.go_role == GO_BORROWS_SYSTEM_STACK, rule);

	if (finding != FOUND_NO_RULE)
		go_amend_rule(choice.go_role, query->arch, &query->site, rule);
	return finding;
}
