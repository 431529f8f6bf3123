/* ISA-L is twice as fast as zlib on DWARF. libdeflate is between them, and cannot stream. */
#include <config.h>

#include "image/elf/inflate.h"

#include "base/memory.h"

#include <limits.h>

#ifdef HAVE_ISAL
#include <isa-l/igzip_lib.h>

struct inflater {
	struct inflate_state stream;
	bool has_ended;
};

static void start_stream(struct inflater *inflater)
{
	isal_inflate_init(&inflater->stream);
	inflater->stream.crc_flag = ISAL_ZLIB;
}

static bool run_stream(struct inflater *inflater)
{
	const int status = isal_inflate(&inflater->stream);

	inflater->has_ended = inflater->stream.block_state == ISAL_BLOCK_FINISH;
	return status == ISAL_DECOMP_OK;
}

void inflater_free(struct inflater *inflater)
{
	free(inflater);
}
#else
#include <zlib.h>

struct inflater {
	z_stream stream;
	bool has_ended;
};

static void start_stream(struct inflater *inflater)
{
	(void)inflateInit(&inflater->stream); /* inflate() refuses a stream that did not start */
}

static bool run_stream(struct inflater *inflater)
{
	const int status = inflate(&inflater->stream, Z_NO_FLUSH);

	inflater->has_ended = status == Z_STREAM_END;
	return status == Z_OK || status == Z_STREAM_END;
}

void inflater_free(struct inflater *inflater)
{
	if (inflater)
		inflateEnd(&inflater->stream);
	free(inflater);
}
#endif

struct inflater *inflater_new(struct cursor packed)
{
	struct inflater *inflater = xcalloc(1, sizeof *inflater);

	start_stream(inflater);
	inflater->stream.next_in = (uint8_t *)packed.at;
	inflater->stream.avail_in = (unsigned)MIN(cursor_left(&packed), UINT_MAX);
	return inflater;
}

bool inflater_read(struct inflater *inflater, uint8_t *out, size_t size)
{
	inflater->stream.next_out = out;
	inflater->stream.avail_out = (unsigned)size;
	return run_stream(inflater) && !inflater->stream.avail_out;
}

const uint8_t *inflater_position(const struct inflater *inflater)
{
	return inflater->stream.next_in;
}

bool inflater_finish(struct inflater *inflater)
{
	uint8_t excess;

	inflater->stream.next_out = &excess;
	inflater->stream.avail_out = 1;
	return (inflater->has_ended || run_stream(inflater)) && inflater->has_ended &&
	       inflater->stream.avail_out;
}
