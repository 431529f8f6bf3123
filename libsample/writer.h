/*
 * Turns events into the recording that docs/reference/file-format.md describes.
 *
 * Writing has two steps, so that the slow one can run on another thread: the writer encodes
 * events into chunks, and chunk_pack() compresses a chunk into bytes for the file. A file is
 * chunk_append_file_header(), then every packed chunk of one writer, in order.
 */
#pragma once

#include "libsample/chunk.h"
#include "libsample/event.h"

struct writer;

/* Defines each thing from the catalog when it is first used, so a new writer starts afresh. */
struct writer *writer_new(const struct catalog *catalog);
void writer_free(struct writer *writer);
DEFINE_FREEP(writer);

/*
 * Stores facts, samples, losses, steps of processes, execs and mappings that name an image; other
 * events have done their work by now. A sample's `kernel_chain` is not stored, and its `user_chain`
 * only beside `user`.
 */
void writer_add(struct writer *writer, const struct event *event);

/* Leaves out the symbols that the catalog has by now, but for those that are then repeated. */
void writer_skip_symbols(struct writer *writer);
void writer_repeat_symbol(struct writer *writer, uint32_t index);

/* The size of the open chunk before compression. */
size_t writer_pending_size(const struct writer *writer);

/* Whether the open chunk is large enough that it should be taken before the next event. */
bool writer_is_full(const struct writer *writer);

/*
 * Adds the catalog's new symbols to the open chunk, and says whether some found no room. Take
 * chunks until none is left before taking the last.
 */
bool writer_owes_symbols(struct writer *writer);

/*
 * Moves the open chunk, with the catalog's new symbols, into `chunk`, replacing what was there.
 * False if there is nothing to write. `last` marks the recording as complete.
 */
bool writer_take_chunk(struct writer *writer, bool last, struct chunk *chunk);
