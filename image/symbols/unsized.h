/*
 * Hand-written assembly often gives a symbol no size. The next symbol is no bound for it, since
 * the functions between may have lost theirs. It ends where its unwind entry or its own code does.
 */
#pragma once

#include "image/symbols/extents.h"
#include "image/symbols/symbols.h"

/* The table must be sorted. In a stripped one, code that cannot be followed gets no name. */
void symbols_measure_unsized(struct symbols *symbols, const struct elf_file *file,
			     struct extents *extents, bool is_stripped);
