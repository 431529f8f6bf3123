/* Which source gives a site its rule, and where a table is not to be believed. */
#pragma once

#include "unwind/object.h"

enum finding rule_choose(struct object *object, struct site *site, bool ignores_tables,
			 struct string_set *expressions, struct rule *rule, struct reach *reach);

/* For code that is in no file. */
enum finding rule_choose_from_code(const struct arch *arch, const struct site *site,
				   struct rule *rule);
