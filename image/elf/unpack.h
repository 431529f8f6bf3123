/* Decompression, for ELF sections and for whole files, with a bound on what comes out. */
#pragma once

#include "base/cursor.h"
#include "base/error.h"

enum packing {
	PACKING_NONE,
	PACKING_DEFLATE, /* with a zlib or a gzip header */
	PACKING_XZ,
	PACKING_ZSTD,
};

/* Knows gzip, xz and zstd by their first bytes. */
enum packing packing_detect(struct cursor bytes);

/* The most that so many bytes could honestly unpack to. */
size_t packing_size_limit(size_t packed_size);

/* Fills exactly `size` bytes. */
bool unpack_exactly(enum packing packing, struct cursor packed, uint8_t *out, size_t size,
		    struct error *error);

/* For a stream that does not say how long it is. Gives bytes for the caller to free, or NULL. */
void *unpack_all(enum packing packing, struct cursor packed, size_t *size, struct error *error);
