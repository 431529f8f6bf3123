/* Reads the text of `perf script`, with any choice of its fields. */
#pragma once

#include "base/lines.h"
#include "libsample/source.h"

bool script_recognise(struct lines *preview);

/* Borrows the lines. */
struct source *script_open(struct lines *lines, struct catalog *catalog);
