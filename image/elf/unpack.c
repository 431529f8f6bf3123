#include <config.h>

#include "image/elf/unpack.h"

#include <limits.h>
#include <stdlib.h>

#define ZLIB_CONST
#include <zlib.h>
#ifdef HAVE_LZMA
#include <lzma.h>
#endif
#ifdef HAVE_ZSTD
#include <zstd.h>
#endif

enum {
	/* Debug data shrinks to about a fifth, and tables that repeat for each unit far more. */
	RATIO_LIMIT = 200,
	RATIO_EXEMPT_SIZE = 16 * 1024 * 1024,
	XZ_MEMORY_LIMIT = 128 * 1024 * 1024,
	ZLIB_OR_GZIP_WINDOW = MAX_WBITS + 32,
};

enum outcome {
	UNPACKED,
	NEEDS_ROOM,
	DAMAGED,
	NEEDS_LIBRARY,
};

enum packing packing_detect(struct cursor bytes)
{
	bytes.big_endian = true;
	const uint32_t magic = cursor_u32(&bytes);

	if (magic >> 16 == 0x1f8b)
		return PACKING_DEFLATE;
	if (magic == 0xfd377a58)
		return PACKING_XZ;
	return magic == 0x28b52ffd ? PACKING_ZSTD : PACKING_NONE;
}

size_t packing_size_limit(size_t packed_size)
{
	const uint64_t limit = MAX((uint64_t)packed_size * RATIO_LIMIT, RATIO_EXEMPT_SIZE);

	return (size_t)MIN(limit, MIN(UINT_MAX, SIZE_MAX / 4));
}

/* In each of these, `*size` is the room at `out`, and then how much of it was used. */
static enum outcome unpack_deflate(struct cursor packed, void *out, size_t *size)
{
	z_stream stream = {
		.next_in = packed.at,
		.avail_in = (unsigned)MIN(cursor_left(&packed), UINT_MAX),
		.next_out = out,
		.avail_out = (unsigned)*size,
	};

	if (inflateInit2(&stream, ZLIB_OR_GZIP_WINDOW) != Z_OK)
		return DAMAGED;
	const int status = inflate(&stream, Z_FINISH);

	inflateEnd(&stream);
	*size -= stream.avail_out;
	if (status == Z_STREAM_END)
		return UNPACKED;
	return stream.avail_out ? DAMAGED : NEEDS_ROOM;
}

#ifdef HAVE_LZMA
static enum outcome unpack_xz(struct cursor packed, void *out, size_t *size)
{
	uint64_t memory = XZ_MEMORY_LIMIT;
	size_t read = 0, written = 0;
	const lzma_ret status = lzma_stream_buffer_decode(
		&memory, 0, NULL, packed.at, &read, cursor_left(&packed), out, &written, *size);

	*size = written;
	if (status == LZMA_OK)
		return UNPACKED;
	return status == LZMA_BUF_ERROR ? NEEDS_ROOM : DAMAGED;
}
#endif

#ifdef HAVE_ZSTD
static enum outcome unpack_zstd(struct cursor packed, void *out, size_t *size)
{
	const size_t result = ZSTD_decompress(out, *size, packed.at, cursor_left(&packed));

	/* Its error codes are not a stable interface, so any failure is tried with more room. */
	if (ZSTD_isError(result))
		return NEEDS_ROOM;
	*size = result;
	return UNPACKED;
}
#endif

static enum outcome unpack(enum packing packing, struct cursor packed, void *out, size_t *size)
{
	switch (packing) {
	case PACKING_DEFLATE:
		return unpack_deflate(packed, out, size);
#ifdef HAVE_LZMA
	case PACKING_XZ:
		return unpack_xz(packed, out, size);
#endif
#ifdef HAVE_ZSTD
	case PACKING_ZSTD:
		return unpack_zstd(packed, out, size);
#endif
	case PACKING_NONE:
		return DAMAGED;
	default:
		return NEEDS_LIBRARY;
	}
}

static bool explain(enum outcome outcome, enum packing packing, struct error *error)
{
	if (outcome != NEEDS_LIBRARY)
		return error_set(error, "its compressed data is damaged or implausibly large");
	error_set(error, "it is compressed with %s", packing == PACKING_XZ ? "xz" : "zstd");
	return error_remedy(error, "build cgprof with %s",
			    packing == PACKING_XZ ? "liblzma" : "libzstd");
}

bool unpack_exactly(enum packing packing, struct cursor packed, uint8_t *out, size_t size,
		    struct error *error)
{
	size_t used = size;
	const enum outcome outcome = unpack(packing, packed, out, &used);

	return (outcome == UNPACKED && used == size) || explain(outcome, packing, error);
}

void *unpack_all(enum packing packing, struct cursor packed, size_t *size, struct error *error)
{
	const size_t limit = packing_size_limit(cursor_left(&packed));
	enum outcome outcome = NEEDS_ROOM;

	for (size_t fraction = 16; fraction && outcome == NEEDS_ROOM; fraction /= 4) {
		/* Too little memory for one file should cost only that file. */
		void *bytes = malloc(limit / fraction);

		*size = limit / fraction;
		outcome = bytes ? unpack(packing, packed, bytes, size) : DAMAGED;
		if (outcome == UNPACKED)
			return bytes;
		free(bytes);
	}
	explain(outcome, packing, error);
	return NULL;
}
