/*
 * Reads a board's recording as it passes, and fetches the binaries that it names into the cache.
 * The board chooses no name here, and a file is kept only if it is the build that was recorded.
 */
#pragma once

#include "base/error.h"
#include "record/remote/link.h"

struct fetch;

/* Borrows the link. Unless it `wants_files`, it only checks the recording. */
struct fetch *fetch_new(struct link *link, bool wants_files);
void fetch_free(struct fetch *fetch);

/* Takes the next bytes of the recording. False if it is none, or is damaged. */
bool fetch_read(struct fetch *fetch, struct cursor bytes, struct error *error);

/* No more of it will come. */
void fetch_end(struct fetch *fetch);

/* Takes the body of a MESSAGE_FILE. False if none was wanted. */
bool fetch_receive(struct fetch *fetch, struct cursor bytes);

/* Whether a file that the recording has named so far may yet come. */
bool fetch_is_busy(const struct fetch *fetch);

bool fetch_has_whole_recording(const struct fetch *fetch);

/* Says which files are missing, and why. */
void fetch_print_problems(const struct fetch *fetch);
