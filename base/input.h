/*
 * A file, pipe or block of memory, read through a window, with gzip undone on the way. Looking
 * ahead consumes nothing, so the kind of an input can be told from its content even on a pipe.
 *
 * A failed read looks like the end of the input; input_failure() tells the two apart.
 */
#pragma once

#include "base/cursor.h"
#include "base/error.h"

struct input;

/* "-" is standard input. */
struct input *input_open(const char *path, struct error *error);

/* Borrows the bytes, as they are. */
struct input *input_over(const void *bytes, size_t size, const char *name);

/*
 * An input that is given its bytes as they arrive. Until input_end(), a peek that falls short only
 * means that the rest has not come yet.
 */
struct input *input_new_growing(const char *name);
void input_add(struct input *input, const void *bytes, size_t size);
void input_end(struct input *input);
bool input_is_growing(const struct input *input);

void input_free(struct input *input);
DEFINE_FREEP(input);

/* For messages: the path, or "standard input". */
const char *input_name(const struct input *input);

/*
 * The bytes ahead: at least `wanted`, unless the input ends first, and often more. They stay valid
 * until the next input_peek(), input_take(), input_skip() or input_seek(). The window grows only
 * as bytes really arrive, but the caller bounds `wanted`.
 */
struct cursor input_peek(struct input *input, size_t wanted);

/* Consumes bytes that the last input_peek() showed, which stay valid. */
void input_consume(struct input *input, size_t size);

/* Consumes exactly `size` bytes, or gives a failed cursor and consumes none. */
struct cursor input_take(struct input *input, size_t size);

/* False if the input ends first. */
bool input_skip(struct input *input, uint64_t size);

uint64_t input_offset(const struct input *input);

/* Takes all that is not yet consumed for gzip or zlib data. Only once, and not over memory. */
void input_inflate_rest(struct input *input);

/*
 * Allows input_seek() on a pipe or gzip input, by copying it to an unnamed temporary file. Offsets
 * before the current one are lost. Does nothing where seeking already works.
 */
bool input_make_seekable(struct input *input, struct error *error);

/* False if the input cannot seek or is shorter than `offset`. */
bool input_seek(struct input *input, uint64_t offset);

/* The whole length, where the input can seek; else 0. */
uint64_t input_size(const struct input *input);

/* When a regular file was last written, in ns on the wall clock; 0 for any other input. */
uint64_t input_modified_ns(const struct input *input);

/* Why the input ended early, or NULL. */
const struct error *input_failure(const struct input *input);
