/* A copy of /proc/kallsyms, or a System.map, however it was saved. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

/*
 * Fills the empty `text` with the file's symbols, for kallsyms_next(); false if it has none. On
 * success `problem` names the first line that was left out, or has an empty cause.
 */
bool kallsyms_read_file(const char *path, struct buffer *text, struct error *problem);
