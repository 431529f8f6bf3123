/* The text of tracefs's trace and trace_pipe, of trace-cmd report, and of Android's atrace. */
#pragma once

#include "base/lines.h"
#include "libsample/source.h"

/* Whether it starts like the web page that Android's systrace writes. */
bool trace_text_is_page(struct cursor start);

/* If the input is the compressed output of `atrace -z`, it gives the text from now on. */
void trace_text_unwrap(struct input *input);

bool trace_text_recognise(struct lines *preview);

/* Borrows the lines, and reads them all at the first pull, since they may be in any order. */
struct source *trace_text_open(struct lines *lines, struct catalog *catalog);
