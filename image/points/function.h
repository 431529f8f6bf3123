/* One function of the source, found by a typed name, with every copy that the compiler made. */
#pragma once

#include "image/points/survey.h"

struct copy {
	struct routine *routine;
	uint32_t scope;
};

struct function {
	VECTOR(struct copy) copies; /* never empty; each one's routine is decoded */
	struct position declared;   /* all zero with no debug data */
};

enum thoroughness {
	FIND_ALL_COPIES,
	FIND_NEAR_SYMBOL, /* far quicker in a large binary: only the units that define its symbol */
};

/* `file`, if not NULL, chooses among functions of one name. Needs function_fini() in any case. */
bool function_find(struct function *function, struct survey *survey, const char *name,
		   const char *file, enum thoroughness thoroughness, struct error *error);
void function_fini(struct function *function);

/* The one symbol that a name stands for. */
const struct symbol *function_find_symbol(struct survey *survey, const char *name, const char *file,
					  struct error *error);

static inline const struct scope *copy_scope(struct copy copy)
{
	return &copy.routine->scopes.items[copy.scope];
}
