#include "libsample/chunk.h"

#include "base/memory.h"

#include <zlib.h>

/* The high bit and the line ends show at once when a transfer has treated the file as text. */
static const uint8_t magic[] = { 0x89, 'C', 'G', 'P', '\r', '\n', 0x1a, '\n' };

enum {
	CHECKED_HEADER_SIZE = CHUNK_HEADER_SIZE - 4,
	SMALL_CHUNK_SIZE = 48 * 1024,
};

void chunk_fini(struct chunk *chunk)
{
	buffer_fini(&chunk->records);
}

static void store_u32(uint8_t *at, size_t value)
{
	const uint32_t little = htole32((uint32_t)value);

	memcpy(at, &little, sizeof little);
}

static uint32_t checksum(const uint8_t *header, size_t packed_size)
{
	return (uint32_t)crc32(crc32(0, header, CHECKED_HEADER_SIZE), header + CHUNK_HEADER_SIZE,
			       (uInt)packed_size);
}

void chunk_append_file_header(struct buffer *out)
{
	buffer_append(out, magic, sizeof magic);
	store_u32(buffer_reserve(out, 4), FORMAT_VERSION);
	out->size += 4;
}

size_t chunk_packed_bound(size_t records_size)
{
	/* With no stream, this is the bound for any settings. */
	return CHUNK_HEADER_SIZE + deflateBound(NULL, records_size);
}

/*
 * A second of walked samples is small and has few long matches. There, zlib's usual tables
 * and search would cost half as much again, for a twentieth of the size.
 */
static size_t deflate_records(const struct buffer *records, uint8_t *out, size_t room)
{
	static const struct effort {
		int level, window_bits, memory_level;
	} light = { 1, 12, 7 }, usual = { 5, MAX_WBITS, 8 };
	const struct effort *effort = records->size <= SMALL_CHUNK_SIZE ? &light : &usual;
	z_stream stream = { .next_in = records->bytes, .avail_in = (uInt)records->size };

	stream.next_out = out;
	stream.avail_out = (uInt)room;
	if (deflateInit2(&stream, effort->level, Z_DEFLATED, effort->window_bits,
			 effort->memory_level, Z_DEFAULT_STRATEGY) != Z_OK ||
	    deflate(&stream, Z_FINISH) != Z_STREAM_END)
		memory_exhausted();
	deflateEnd(&stream);
	return stream.total_out;
}

void chunk_pack(const struct chunk *chunk, struct buffer *out)
{
	const size_t size = chunk->records.size, least = size / CHUNK_RATIO_LIMIT + 1;
	uint8_t *header = buffer_reserve(out, chunk_packed_bound(size));
	uint8_t *payload = header + CHUNK_HEADER_SIZE;
	size_t packed_size = deflate_records(&chunk->records, payload,
					     chunk_packed_bound(size) - CHUNK_HEADER_SIZE);

	if (packed_size < least) {
		memset(payload + packed_size, 0, least - packed_size);
		packed_size = least;
	}
	store_u32(header, chunk->type | chunk->number << 8);
	store_u32(header + 4, packed_size);
	store_u32(header + 8, size);
	store_u32(header + CHECKED_HEADER_SIZE, checksum(header, packed_size));
	out->size += CHUNK_HEADER_SIZE + packed_size;
}

bool chunk_is_file_header(struct cursor start)
{
	/* A recording cut inside its magic is still no other kind of file. */
	const size_t size = MIN(cursor_left(&start), sizeof magic);

	return size && memcmp(start.at, magic, size) == 0;
}

bool chunk_read_file_header(struct input *input, struct error *error)
{
	struct cursor header = input_take(input, FILE_HEADER_SIZE);
	const bool recognised = chunk_is_file_header(header);

	cursor_skip(&header, sizeof magic);

	const uint32_t version = cursor_u32(&header);

	if (header.failed) {
		error_set(error, "%s is cut short inside its header and holds no samples",
			  input_name(input));
		return error_remedy(error, "record or copy it again");
	}
	if (!recognised || version == 0) {
		error_set(error, "the header of %s is damaged", input_name(input));
		return error_remedy(error, "record or copy it again");
	}
	if (version > FORMAT_VERSION) {
		error_set(error, "%s has format version %u, which is newer than this program's %d",
			  input_name(input), version, FORMAT_VERSION);
		return error_remedy(error, "upgrade cgprof");
	}
	return true;
}

enum chunk_result chunk_read(struct input *input, struct chunk *chunk)
{
	struct cursor header = input_peek(input, CHUNK_HEADER_SIZE);

	if (!cursor_left(&header))
		return CHUNK_NONE;

	const uint32_t type_and_number = cursor_u32(&header), packed_size = cursor_u32(&header);
	const uint32_t size = cursor_u32(&header), crc = cursor_u32(&header);

	if (header.failed)
		return CHUNK_CUT;
	if (packed_size > CHUNK_SIZE_LIMIT || size > CHUNK_SIZE_LIMIT ||
	    size / CHUNK_RATIO_LIMIT > packed_size)
		return CHUNK_TOO_LARGE;

	const struct cursor whole = input_take(input, CHUNK_HEADER_SIZE + packed_size);

	if (whole.failed)
		return CHUNK_CUT;
	if (checksum(whole.at, packed_size) != crc)
		return CHUNK_DAMAGED;

	uLongf unpacked_size = size;

	buffer_clear(&chunk->records);
	if (uncompress(buffer_reserve(&chunk->records, size), &unpacked_size,
		       whole.at + CHUNK_HEADER_SIZE, packed_size) != Z_OK ||
	    unpacked_size != size)
		return CHUNK_DAMAGED;
	chunk->type = (uint8_t)type_and_number;
	chunk->number = type_and_number >> 8;
	chunk->records.size = size;
	return CHUNK_READ;
}
