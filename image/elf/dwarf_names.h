/* The name of a function in DWARF, spelled like a symbol where the compiler says how. */
#pragma once

#include "base/buffer.h"

#include <elfutils/libdw.h>

/*
 * The linkage name, which lives as long as the DWARF; or else the plain name after those of its
 * namespaces and classes, made in `room`. NULL if the function has neither.
 */
const char *dwarf_function_name(Dwarf_Die *function, struct buffer *room);

/* The entry that an attribute of `die` refers to. */
bool dwarf_follow(Dwarf_Die *die, unsigned name, Dwarf_Die *target);
