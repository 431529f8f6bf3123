/* Opens any input that cgreport reads, telling its kind from its content. */
#pragma once

#include "base/input.h"
#include "libsample/source.h"

/*
 * Opens a recording, perf.data, trace.dat, ftrace text, perf script text or folded stacks, gzipped
 * or not. "-" is standard input. Errors and warnings name the file. Samples may still need the
 * unwinding stage, and tracepoint samples their decoder.
 */
struct source *import_open(const char *path, struct catalog *catalog, struct error *error);

/* The same for an input that is open already, which it takes over even if it fails. */
struct source *import_open_input(struct input *input, struct catalog *catalog, struct error *error);
