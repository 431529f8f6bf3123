#include "record/perf/backlog.h"

enum {
	/* What one call takes ahead of the walker, so that it holds the lock for a fraction of a
	 * time slice. */
	AHEAD_SIZE = 240 * 1024,
	/* What is about to be walked should stay in the CPU's cache. */
	FILL_SIZE = 32 * 1024,
	FILL_SIZE_PER_RING = 4096, /* each round looks at every ring */
	HEAD_SIZE_LIMIT = 4096,	   /* of a sample, before its dump */
	LEAST_COST = 512,
	CACHE_LINE = 64,
	PREFETCH_SIZE = 2048,
	WORD = sizeof(uint64_t),
};

/* In a block, each record follows one of these. */
struct entry {
	uint32_t ring;
	uint16_t size;
	uint16_t dump_room;
};

struct backlog_block {
	struct backlog_block *next;
	size_t size;
	_Alignas(WORD) uint8_t bytes[];
};

static const size_t BLOCK_ROOM = POOL_BLOCK_SIZE - sizeof(struct backlog_block);

void backlog_init(struct backlog *backlog, struct ring *rings, size_t ring_count,
		  const struct perf_decoder *decoder)
{
	*backlog = (struct backlog){ .lock = PTHREAD_MUTEX_INITIALIZER };
	block_pool_init(&backlog->pool);
	merge_init(&backlog->merge, rings, ring_count, decoder);
}

void backlog_fini(struct backlog *backlog)
{
	block_pool_fini(&backlog->pool);
	merge_fini(&backlog->merge);
}

static uint8_t *add_entry(struct backlog *backlog, struct entry entry)
{
	struct backlog_block *block = backlog->newest;

	if (!block || BLOCK_ROOM - block->size < sizeof entry + entry.size) {
		block = block_pool_take(&backlog->pool);
		block->next = NULL;
		block->size = 0;
		*(backlog->newest ? &backlog->newest->next : &backlog->oldest) = block;
		backlog->newest = block;
	}

	uint8_t *at = block->bytes + block->size;

	memcpy(at, &entry, sizeof entry);
	block->size += sizeof entry + entry.size;
	return at + sizeof entry;
}

/* Our samples end with the dump's room, the dump, and how much of it is filled. */
static size_t add_record(struct backlog *backlog, const struct ring *ring, uint16_t size)
{
	const uint32_t index = (uint32_t)(ring - backlog->merge.rings);
	const size_t head_size = MIN(size, HEAD_SIZE_LIMIT);
	const struct perf_dump dump = perf_decoder_find_dump(
		backlog->merge.decoder, ring_peek(ring, head_size, &backlog->merge.spare),
		head_size, NULL);
	uint64_t filled = 0;

	if (dump.room && dump.offset + dump.room + (uint64_t)WORD == size)
		ring_read(ring, size - (size_t)WORD, &filled, WORD);
	if (!filled || filled > dump.room) {
		ring_read(ring, 0, add_entry(backlog, (struct entry){ index, size }), size);
		return size;
	}
	filled = stack_starts_trim(&backlog->starts, dump.pid, dump.sp, filled);

	const uint64_t room = (filled + WORD - 1) / WORD * WORD;
	const uint16_t short_size = (uint16_t)(dump.offset + room + WORD);
	uint8_t *copy =
		add_entry(backlog, (struct entry){ index, short_size, (uint16_t)dump.room });

	ring_read(ring, 0, copy, short_size - (size_t)WORD);
	memcpy(copy + offsetof(struct perf_event_header, size), &short_size, sizeof short_size);
	memcpy(copy + dump.offset - WORD, &room, WORD);
	memcpy(copy + short_size - WORD, &filled, WORD);
	return short_size;
}

/* Another CPU wrote the ring, and each page is cold. The next samples will be much like this. */
static void prefetch_next(const struct ring *ring, size_t size, size_t taken)
{
	ring_prefetch(ring, 2 * size - WORD);
	ring_prefetch(ring, 3 * size - WORD);
	for (size_t at = 0; at < taken; at += at < PREFETCH_SIZE ? CACHE_LINE : PREFETCH_SIZE)
		ring_prefetch(ring, size + at);
}

/* An exec gives its thread the id of the process, so no other thread's new name matters. */
static void note_new_name(struct backlog *backlog, const struct ring *ring)
{
	uint32_t tid;

	ring_read(ring, sizeof(struct perf_event_header) + sizeof(uint32_t), &tid, sizeof tid);
	stack_starts_distrust(&backlog->starts, tid);
}

static bool take_handful(struct backlog *backlog, size_t limit)
{
	const struct ring *ring = backlog->merge.rings;

	if (backlog->is_lent)
		return true;
	merge_begin_round(&backlog->merge);
	for (size_t cost = 0;
	     cost < limit && backlog->pool.spare_count && (ring = merge_next(&backlog->merge));) {
		const struct perf_event_header header = ring_header(ring);
		const size_t taken = add_record(backlog, ring, header.size);

		if (header.type == PERF_RECORD_COMM)
			note_new_name(backlog, ring);
		prefetch_next(ring, header.size, taken);
		cost += LEAST_COST + taken;
	}
	return !ring;
}

bool backlog_fill(struct backlog *backlog)
{
	const size_t limit = FILL_SIZE + backlog->merge.ring_count * FILL_SIZE_PER_RING;

	pthread_mutex_lock(&backlog->lock);

	const bool emptied = take_handful(backlog, MIN(limit, AHEAD_SIZE));

	pthread_mutex_unlock(&backlog->lock);
	return emptied;
}

bool backlog_fill_ahead(struct backlog *backlog)
{
	pthread_mutex_lock(&backlog->lock);

	const bool more = !take_handful(backlog, AHEAD_SIZE) && backlog->pool.spare_count;

	pthread_mutex_unlock(&backlog->lock);
	return more;
}

static void take_block(struct backlog *backlog)
{
	const bool is_resident =
		backlog->reading && block_pool_prepare(&backlog->pool, backlog->reading);

	pthread_mutex_lock(&backlog->lock);
	if (backlog->reading)
		block_pool_give(&backlog->pool, backlog->reading, is_resident);
	backlog->reading = backlog->oldest;
	if (backlog->oldest)
		backlog->oldest = backlog->oldest->next;
	if (!backlog->oldest)
		backlog->newest = NULL;
	pthread_mutex_unlock(&backlog->lock);
	backlog->read_size = 0;
}

bool backlog_take(struct backlog *backlog, struct backlog_record *record)
{
	struct entry entry;

	if (!backlog->reading || backlog->read_size == backlog->reading->size)
		take_block(backlog);
	if (!backlog->reading)
		return false;

	const uint8_t *at = backlog->reading->bytes + backlog->read_size;

	memcpy(&entry, at, sizeof entry);
	*record = (struct backlog_record){ at + sizeof entry, entry.ring, entry.size,
					   entry.dump_room };
	backlog->read_size += sizeof entry + entry.size;
	return true;
}

void backlog_set_lent(struct backlog *backlog, bool is_lent)
{
	pthread_mutex_lock(&backlog->lock);
	backlog->is_lent = is_lent;
	if (is_lent)
		merge_begin_round(&backlog->merge); /* gives back the last record */
	for (size_t i = 0; i < backlog->merge.ring_count; i++)
		ring_reload_tail(&backlog->merge.rings[i]);
	pthread_mutex_unlock(&backlog->lock);
}

bool backlog_ended_full(const struct backlog *backlog)
{
	for (size_t i = 0; i < backlog->merge.ring_count; i++)
		if (ring_ended_full(&backlog->merge.rings[i]))
			return true;
	return false;
}

void backlog_note_full(struct backlog *backlog)
{
	pthread_mutex_lock(&backlog->lock);
	for (size_t i = 0; i < backlog->merge.ring_count; i++)
		backlog->merge.rings[i].full_at = ring_head(&backlog->merge.rings[i]);
	pthread_mutex_unlock(&backlog->lock);
}

bool backlog_adopt(struct backlog *backlog)
{
	pthread_mutex_init(&backlog->lock, NULL);
	backlog->is_lent = false;
	backlog->starts = (struct stack_starts){ 0 }; /* nothing here would keep them true */
	for (size_t i = 0; i < backlog->merge.ring_count; i++) {
		struct ring *ring = &backlog->merge.rings[i];

		if (ring_init(ring, ring->fd, ring->cpu, ring->size) != 0)
			return false;
		ring_reload_tail(ring);
	}
	return true;
}
