/* Reads a recording back as events. */
#pragma once

#include "base/input.h"
#include "libsample/source.h"

/*
 * Borrows the input, whose start chunk_is_file_header() recognises. A recording that is cut or
 * damaged gives all that can be trusted and then a warning.
 */
struct source *reader_new(struct input *input, struct catalog *catalog, struct error *error);
