/* Where a source line begins in a decoded routine, once for each time that it runs. */
#pragma once

#include "image/points/once.h"
#include "image/points/routine.h"

typedef VECTOR(uint32_t) line_list;

/* Appends nothing if the line has no code there. The position's column is ignored. */
void statements_find(const struct routine *routine, struct position line, address_list *starts);

/*
 * Whether one of those starts may be hit without the line running. The line table cannot say if a
 * marker stands before or after a label, which matters where the line has no instruction there.
 */
bool statements_is_shared(const struct routine *routine, struct position line, uint64_t start);

/* Appends the lines of a file that have code there, in no order and with repeats. */
void statements_list_lines(const struct routine *routine, string_id file, line_list *lines);

/* The last line that a scope's own instructions come from. */
uint32_t statements_last_line(const struct routine *routine, uint32_t scope);
