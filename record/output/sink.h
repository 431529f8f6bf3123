/*
 * The file or stream that is being written. No file exists before sink_publish(), so a start that
 * fails or is interrupted changes nothing. One thread uses it at a time.
 *
 * With --overwrite, what would be rotated files are parts in memory. Each is a whole recording, so
 * any run of them makes a file.
 */
#pragma once

#include "record/output/output.h"

struct sink;

struct sink *sink_new(const struct output_options *options, struct error *error);
void sink_free(struct sink *sink);

bool sink_publish(struct sink *sink, struct error *error);
bool sink_write(struct sink *sink, const void *bytes, size_t size, struct error *error);

/* Whether it is a pipe or the like. Any thread may ask. */
bool sink_is_stream(const struct sink *sink);

/* file_identity() of the open file; 0 for a stream. */
uint64_t sink_identity(const struct sink *sink);

/* Ends the file and hands it to --on-rotate. */
bool sink_close(struct sink *sink, struct error *error);

/* Ends the file, and begins the next of the series. */
bool sink_rotate(struct sink *sink, struct error *error);

/* Throws away all that this run has recorded, and begins again. */
bool sink_restart(struct sink *sink, struct error *error);

void sink_forget_oldest(struct sink *sink);

/* Writes the parts in memory, which must be complete. A file that it wrote before becomes FILE.NNN.
 */
bool sink_save(struct sink *sink, size_t *size, struct error *error);

/* Gives the --on-rotate programs a moment to end, once the last file is closed. */
void sink_await_hooks(struct sink *sink);
