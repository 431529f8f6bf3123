/* Which source gives a site its rule, and where a table is not to be believed. */
#pragma once

#include "unwind/rules/object.h"

struct rule_query {
	const struct arch *arch;
	struct object *object; /* NULL for code that is in no file */
	struct site site;
	bool ignores_tables;
	struct string_set *expressions;
};

/* Leaves `reach` alone where it cannot tell. */
enum finding rule_choose(struct rule_query *query, struct rule *rule, struct reach *reach);
