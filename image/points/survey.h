/* Searches a binary's DWARF for compiled functions, and reads each that is found into a routine. */
#pragma once

#include "base/map.h"
#include "image/points/routine.h"

typedef VECTOR(struct routine *) routine_list;

struct survey {
	struct binary *binary;
	struct string_set paths;
	struct map path_ids; /* by libdw's pointer to the name */
	struct map routines; /* owned; by entry address */
};

void survey_fini(struct survey *survey);

/* Appends those that are the named function or hold an inlined copy of it, and perhaps others. */
void survey_find_name(struct survey *survey, const struct typed_name *name, routine_list *found);

/* Appends those of the compilation unit that holds an address, with the same test. */
void survey_find_name_near(struct survey *survey, const struct typed_name *name, uint64_t address,
			   routine_list *found);

/* Appends those of every unit that was compiled from a matching file or included one. */
void survey_find_file(struct survey *survey, const char *file, routine_list *found);

/* The routine that a symbol starts, from the debug data if that has it. */
struct routine *survey_routine_of(struct survey *survey, const struct symbol *symbol);

/* Appends the mangled name of a scope's function, or its qualified name where it has none. */
void survey_append_name(const struct routine *routine, const struct scope *scope,
			struct buffer *out);
