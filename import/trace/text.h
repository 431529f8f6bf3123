/* The text of tracefs's trace and trace_pipe, of trace-cmd report, and of Android's atrace. */
#pragma once

#include "import/lines.h"
#include "libsample/source.h"

bool trace_text_recognise(struct lines *preview);

/* Borrows the lines, and reads them all at the first pull, since they may be in any order. */
struct source *trace_text_open(struct lines *lines, struct catalog *catalog, struct error *error);
