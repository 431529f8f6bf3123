/* cgrec's side of the pool. Any sampled process can write anything there, at any time. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/vector.h"
#include "record/preload/pool.h"

/* A private copy of a record. */
struct taken_record {
	struct pool_record header;
	struct buffer body;
	struct taken_record *next_maps; /* of the same process; the sampler sets it */
};

typedef VECTOR(struct taken_record) record_list;

struct pool_reader {
	int fd;
	struct pool *pool;
	uint32_t block_count;
};

bool pool_reader_init(struct pool_reader *reader, size_t size, struct error *error);
void pool_reader_fini(struct pool_reader *reader);

/* Moves the whole records out of the pool, in no order. Returns how many blocks that freed. */
uint32_t pool_reader_take(struct pool_reader *reader, record_list *records);

/* The same, and frees the blocks of writers that died halfway. */
void pool_reader_reclaim(struct pool_reader *reader, record_list *records);

/* How many samples have found the pool full since the last call. */
uint32_t pool_reader_take_loss(struct pool_reader *reader);
