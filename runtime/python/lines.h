/* A code object's table of lines, in the three formats of 3.9, 3.10, and 3.11 onward. */
#pragma once

#include "base/cursor.h"

/*
 * The line of the instruction that lies `offset` bytes into the code, or 0 if it has none. False if
 * the table ends first, so `table` may be only the start of it. In 3.9 the last line goes on to the
 * end of the code, and `line` is that one.
 */
bool python_lines_find(struct cursor table, unsigned minor, uint32_t first_line, uint64_t offset,
		       uint32_t *line);
