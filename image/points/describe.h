/* Reads the DWARF of one compiled function. */
#pragma once

#include "image/points/survey.h"

enum {
	DIE_DEPTH_LIMIT = 256
};

/* NULL for a declaration, or for code that the linker discarded. Owned by the survey. */
struct routine *describe_routine(struct survey *survey, Dwarf_Die *unit, Dwarf_Die *function);

/* The id of a file name that libdw gave for this unit. */
string_id describe_path(struct survey *survey, Dwarf_Die *unit, const char *path);

/* An attribute of the DIE or of the declaration that it completes, or NULL. */
const char *describe_string(Dwarf_Die *die, unsigned attribute);
