#include "import/perf/stream.h"

#include "base/buffer.h"
#include "base/memory.h"
#include "libsample/perf/abi.h"

#include <config.h>
#include <ctype.h>
#include <inttypes.h>

enum {
	TYPE_LIMIT = 1024, /* far above any in use, and far below any text */
	LONG_RECORD_SIZE_LIMIT = 64 * 1024 * 1024,
	MESSAGE_LENGTH_LIMIT = 1024,
};

struct header {
	uint32_t type;
	uint32_t size;
};

static bool is_from_simpleperf(uint32_t type)
{
	return type - SIMPLEPERF_FIRST < TYPE_LIMIT;
}

static struct header read_header(const struct stream *stream, struct cursor bytes)
{
	struct header header;

	bytes.big_endian = stream->big_endian;
	header.type = cursor_u32(&bytes);

	const uint32_t misc = cursor_u16(&bytes);

	/* simpleperf keeps the upper half of the size there. */
	header.size = cursor_u16(&bytes) | (is_from_simpleperf(header.type) ? misc << 16 : 0);
	return header;
}

static bool is_plausible(struct header header)
{
	return (header.type < TYPE_LIMIT || is_from_simpleperf(header.type)) &&
	       header.size >= RECORD_HEADER_SIZE && header.size <= LONG_RECORD_SIZE_LIMIT;
}

static enum stream_result fail_damaged(const struct stream *stream, const char *how,
				       struct error *error)
{
	const struct error *failure = input_failure(stream->input);

	if (failure)
		error_set(error, "%s", failure->cause);
	else
		error_set(error, "%s is %s at byte %" PRIu64, input_name(stream->input), how,
			  input_offset(stream->input));
	return STREAM_DAMAGED;
}

#ifdef HAVE_ZSTD
#include <zstd.h>

/* Real records differ at least in their times, which bounds how well they can pack. */
enum {
	UNPACK_STEP = 128 * 1024,
	FREE_UNPACKED_SIZE = 256 * 1024 * 1024,
	UNPACKED_SIZE_RATIO = 4096,
	FREE_RECORD_COUNT = 1024 * 1024,
	RECORD_COUNT_RATIO = 4,
};

/* All compressed records are one zstd stream, and a record may span two of them. */
struct unpacker {
	ZSTD_DStream *context;
	ZSTD_inBuffer packed;
	bool has_more; /* of the current compressed record */
	struct buffer unpacked;
	size_t position;
	uint64_t packed_size, unpacked_size, record_count;
};

void stream_fini(struct stream *stream)
{
	if (!stream->unpacker)
		return;
	ZSTD_freeDStream(stream->unpacker->context);
	buffer_fini(&stream->unpacker->unpacked);
	free(stream->unpacker);
}

static bool start_unpacking(struct stream *stream, struct cursor packed, struct error *error)
{
	if (!stream->unpacker) {
		stream->unpacker = xcalloc(1, sizeof *stream->unpacker);
		stream->unpacker->context = ZSTD_createDStream();
	}
	if (!stream->unpacker->context)
		return error_set(error, "cannot start zstd for %s", input_name(stream->input));
	stream->unpacker->packed = (ZSTD_inBuffer){ packed.at, cursor_left(&packed), 0 };
	stream->unpacker->has_more = true;
	return true;
}

static bool unpack_more(struct unpacker *unpacker)
{
	struct buffer *unpacked = &unpacker->unpacked;
	const size_t packed_before = unpacker->packed.pos;

	unpacked->size -= unpacker->position;
	if (unpacker->position)
		memmove(unpacked->bytes, unpacked->bytes + unpacker->position, unpacked->size);
	unpacker->position = 0;

	ZSTD_outBuffer out = { buffer_reserve(unpacked, UNPACK_STEP), UNPACK_STEP, 0 };

	if (ZSTD_isError(ZSTD_decompressStream(unpacker->context, &out, &unpacker->packed)))
		return false;
	unpacked->size += out.pos;
	unpacker->unpacked_size += out.pos;
	unpacker->packed_size += unpacker->packed.pos - packed_before;
	unpacker->has_more = unpacker->packed.pos < unpacker->packed.size || out.pos == out.size;
	return true;
}

static bool is_bomb(const struct unpacker *unpacker)
{
	const uint64_t size = unpacker->packed_size;

	return unpacker->unpacked_size > FREE_UNPACKED_SIZE + UNPACKED_SIZE_RATIO * size ||
	       unpacker->record_count > FREE_RECORD_COUNT + RECORD_COUNT_RATIO * size;
}

/* STREAM_END means that the next compressed record is needed. */
static enum stream_result next_unpacked(struct stream *stream, struct cursor *record,
					struct error *error)
{
	struct unpacker *unpacker = stream->unpacker;

	while (unpacker) {
		struct cursor ahead =
			cursor_over(unpacker->unpacked.bytes, unpacker->unpacked.size);

		cursor_skip(&ahead, unpacker->position);

		const struct header header = read_header(stream, ahead);

		if (cursor_left(&ahead) >= RECORD_HEADER_SIZE && !is_plausible(header))
			return fail_damaged(stream, "damaged", error);
		if (header.size && header.size <= cursor_left(&ahead)) {
			*record = cursor_take(&ahead, header.size);
			unpacker->position += header.size;
			unpacker->record_count++;
			/* These would have more bytes read from under the unpacker. */
			if (header.type == TOOL_TRACING_DATA || header.type == TOOL_HARDWARE_TRACE)
				return fail_damaged(stream, "damaged", error);
			return STREAM_RECORD;
		}
		if (!unpacker->has_more)
			break;
		if (!unpack_more(unpacker))
			return fail_damaged(stream, "damaged", error);
		if (is_bomb(unpacker)) {
			error_set(error, "%s unpacks to far more than any recording can",
				  input_name(stream->input));
			return STREAM_REFUSED;
		}
	}
	return STREAM_END;
}
#else
void stream_fini(struct stream *stream)
{
	(void)stream;
}

static bool start_unpacking(struct stream *stream, struct cursor packed, struct error *error)
{
	(void)packed;
	error_set(error, "%s is compressed, and this cgreport was built without libzstd",
		  input_name(stream->input));
	return error_remedy(error, "install libzstd-dev (libzstd-devel) and build it again");
}

static enum stream_result next_unpacked(struct stream *stream, struct cursor *record,
					struct error *error)
{
	(void)stream, (void)record, (void)error;
	return STREAM_END;
}
#endif

/* `perf record -o - 2>&1` mixes lines of its messages with the records. */
static bool skip_message(struct stream *stream)
{
	struct cursor ahead = input_peek(stream->input, MESSAGE_LENGTH_LIMIT);

	for (size_t length = 1; length <= MESSAGE_LENGTH_LIMIT; length++) {
		const uint8_t byte = cursor_u8(&ahead);

		if (byte == '\n') {
			input_consume(stream->input, length);
			stream->skipped_text_size += length;
			return true;
		}
		if (!isprint(byte) && !isspace(byte))
			break;
	}
	return false;
}

static enum stream_result next_plain(struct stream *stream, struct cursor *record,
				     struct error *error)
{
	const bool open_ended = stream->end == STREAM_TO_THE_END;

	while (input_offset(stream->input) < stream->end) {
		const struct cursor ahead = input_peek(stream->input, RECORD_HEADER_SIZE);
		const struct header header = read_header(stream, ahead);

		if (!cursor_left(&ahead) && open_ended && !input_failure(stream->input))
			break;
		if (is_plausible(header)) {
			*record = input_take(stream->input, header.size);
			return record->failed ? fail_damaged(stream, "cut short", error)
					      : STREAM_RECORD;
		}

		const char *how =
			cursor_left(&ahead) < RECORD_HEADER_SIZE ? "cut short" : "damaged";

		if (!open_ended || !skip_message(stream))
			return fail_damaged(stream, how, error);
	}
	return STREAM_END;
}

enum stream_result stream_next(struct stream *stream, struct cursor *record, struct error *error)
{
	for (;;) {
		enum stream_result result = next_unpacked(stream, record, error);

		if (result != STREAM_END)
			return result;
		result = next_plain(stream, record, error);
		if (result != STREAM_RECORD)
			return result;

		const uint32_t type = read_header(stream, *record).type;

		if (type != TOOL_COMPRESSED && type != TOOL_COMPRESSED2)
			return STREAM_RECORD;
		record->big_endian = stream->big_endian;
		cursor_skip(record, RECORD_HEADER_SIZE);
		if (type == TOOL_COMPRESSED2)
			*record = cursor_take(record, cursor_u64(record));
		if (record->failed)
			return fail_damaged(stream, "damaged", error);
		if (!start_unpacking(stream, *record, error))
			return STREAM_REFUSED;
	}
}
