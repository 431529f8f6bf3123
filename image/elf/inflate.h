/* Unpacks a zlib stream piece by piece, so that neither it nor its content is ever all in memory.
 */
#pragma once

#include "base/cursor.h"

struct inflater;

/* Borrows the bytes. */
struct inflater *inflater_new(struct cursor packed);
void inflater_free(struct inflater *inflater);
DEFINE_FREEP(inflater);

/* Fills exactly `size` bytes. False if the stream is damaged or ends before. */
bool inflater_read(struct inflater *inflater, uint8_t *out, size_t size);

/* The first packed byte that is still needed. */
const uint8_t *inflater_position(const struct inflater *inflater);

/* Whether nothing is left to read, and the checksum of what was read is right. */
bool inflater_finish(struct inflater *inflater);
