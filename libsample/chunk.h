/* The outer layer of a recording: its header, and checked, compressed chunks. */
#pragma once

#include "base/buffer.h"
#include "base/input.h"

enum {
	FORMAT_VERSION = 2,
	FILE_HEADER_SIZE = 12,
	CHUNK_HEADER_SIZE = 16,
	CHUNK_SIZE_LIMIT = 16 * 1024 * 1024, /* before and after compression */
	CHUNK_RATIO_LIMIT = 100,	     /* so that a small file cannot ask for much work */
	CHUNK_NUMBER_MASK = 0xffffff,
};

enum chunk_type {
	CHUNK_RECORDS = 1,
	CHUNK_LAST_RECORDS = 2, /* the recorder ended in good order */
};

/* All zero is an empty chunk. */
struct chunk {
	uint8_t type;	 /* enum chunk_type */
	uint32_t number; /* from 0 in each file, within CHUNK_NUMBER_MASK */
	struct buffer records;
};

void chunk_fini(struct chunk *chunk);

void chunk_append_file_header(struct buffer *out);

/* Appends the chunk as it stands in a file. */
void chunk_pack(const struct chunk *chunk, struct buffer *out);

/* The most that chunk_pack() appends for records of this size. */
size_t chunk_packed_bound(size_t records_size);

/* Whether these first bytes of a file are a recording's, of whatever version. */
bool chunk_is_file_header(struct cursor start);

bool chunk_read_file_header(struct input *input, struct error *error);

enum chunk_result {
	CHUNK_READ,
	CHUNK_NONE, /* the input ended between chunks */
	CHUNK_CUT,
	CHUNK_DAMAGED,
	CHUNK_TOO_LARGE,
};

enum chunk_result chunk_read(struct input *input, struct chunk *chunk);
