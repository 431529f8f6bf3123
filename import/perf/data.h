/*
 * Reads perf.data: plain or piped, or the folder of `perf record --threads`; from any version, word
 * size and byte order; with or without zstd. Samples come with their chains and dumps, for the
 * unwinding stage. A file that is cut or damaged gives what can be trusted and then a warning.
 */
#pragma once

#include "base/input.h"
#include "libsample/source.h"

/* The file in such a folder that has the header. */
#define PERF_FOLDER_HEAD "data"

bool perf_data_recognise(struct cursor start);

/* Borrows the input. */
struct source *perf_data_open(struct input *input, struct catalog *catalog, struct error *error);
