/* Reads a recording back as events. */
#pragma once

#include "base/input.h"
#include "libsample/source.h"

struct stack_sweep;

/*
 * Borrows the input, whose start chunk_is_file_header() recognises. A recording that is cut or
 * damaged gives all that can be trusted and then a warning. A growing input must have its header
 * by now; it gives PULL_WAIT between chunks, and ends with its last chunk.
 */
struct source *reader_new(struct input *input, struct catalog *catalog, struct error *error);

/* Keeps the stacks that later records may refer to. */
void reader_keep_stacks(struct source *source, struct stack_sweep *sweep);
