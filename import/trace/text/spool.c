#include "import/trace/text/spool.h"

#include "base/file.h"
#include "base/time_heap.h"

#include <endian.h>
#include <errno.h>
#include <unistd.h>

enum {
	RUN_LENGTH = 2048,
	MEMORY_LIMIT = 2 * 1024 * 1024, /* of runs, before the file takes the others */
	WORD_SIZE = sizeof(uint64_t),
	WORD_COUNT = sizeof(struct trace_record) / WORD_SIZE,
	SIZE_BITS = 4,
	PACKED_SIZE_LIMIT = sizeof(struct trace_record) + sizeof(uint32_t),
};

_Static_assert((SIZE_BITS * WORD_COUNT) <= 32 && sizeof(struct trace_record) % WORD_SIZE == 0,
	       "a record is whole words, whose sizes fit in 32 bits");

struct run {
	uint8_t *packed; /* NULL while it is only in the file; followed by a spare word */
	uint64_t file_offset;
	size_t size;
	size_t given; /* bytes */
};

struct spool {
	struct trace_record open[RUN_LENGTH];
	size_t open_count;
	uint8_t packed[RUN_LENGTH * PACKED_SIZE_LIMIT + WORD_SIZE];
	VECTOR(struct run) runs;
	time_heap heads;
	size_t memory_size;
	int file;
	bool file_failed; /* then the runs stay in memory */
	uint64_t file_size;
};

struct spool *spool_new(void)
{
	struct spool *spool = xcalloc(1, sizeof *spool);

	spool->file = -1;
	return spool;
}

void spool_free(struct spool *spool)
{
	if (!spool)
		return;
	vector_for_each(run, &spool->runs)
		free(run->packed);
	vector_fini(&spool->runs);
	vector_fini(&spool->heads);
	file_closep(&spool->file);
	free(spool);
}

/* Most words of a record are small, so each loses its leading zero bytes. Their sizes go first. */
static uint8_t *pack(const struct trace_record *record, uint8_t *into)
{
	uint32_t sizes = 0;
	uint8_t *at = into + sizeof sizes;

#pragma GCC unroll 8
	for (unsigned i = 0; i < WORD_COUNT; i++) {
		uint64_t word;

		memcpy(&word, (const uint8_t *)record + i * WORD_SIZE, WORD_SIZE);

		const uint32_t size = (uint32_t)(63 - __builtin_clzll(word | 1)) / 8 + (word != 0);

		word = htole64(word);
		memcpy(at, &word, WORD_SIZE);
		at += size;
		sizes |= size << i * SIZE_BITS;
	}
	memcpy(into, &sizes, sizeof sizes);
	return at;
}

static const uint8_t *unpack(const uint8_t *at, struct trace_record *record)
{
	static const uint64_t masks[1 << SIZE_BITS] = {
		0,
		UINT64_MAX >> 56,
		UINT64_MAX >> 48,
		UINT64_MAX >> 40,
		UINT64_MAX >> 32,
		UINT64_MAX >> 24,
		UINT64_MAX >> 16,
		UINT64_MAX >> 8,
		UINT64_MAX,
	};
	uint32_t sizes;

	memcpy(&sizes, at, sizeof sizes);
	at += sizeof sizes;
#pragma GCC unroll 8
	for (unsigned i = 0; i < WORD_COUNT; i++, sizes >>= SIZE_BITS) {
		const uint32_t size = sizes % ARRAY_COUNT(masks);
		uint64_t word;

		memcpy(&word, at, WORD_SIZE);
		word = le64toh(word) & masks[size];
		memcpy((uint8_t *)record + i * WORD_SIZE, &word, WORD_SIZE);
		at += size;
	}
	return at;
}

static int compare_heads(const void *left, const void *right)
{
	const struct heap_entry *a = left, *b = right;

	return heap_entry_is_before(*b, *a) - heap_entry_is_before(*a, *b);
}

static bool write_run(struct spool *spool, size_t size)
{
	if (spool->memory_size < MEMORY_LIMIT || spool->file_failed)
		return false;
	if (spool->file < 0)
		spool->file = file_open_temporary(&(struct error){ 0 });
	spool->file_failed =
		spool->file < 0 || file_write_all(spool->file, spool->packed, size) != 0;
	spool->file_size += size;
	return !spool->file_failed;
}

/* A packed record holds the time until the next one, which is what the merge needs to know. */
static void close_run(struct spool *spool)
{
	const size_t count = spool->open_count;
	struct heap_entry order[RUN_LENGTH];
	uint8_t *end = spool->packed;
	bool is_sorted = true;

	if (!count)
		return;
	for (size_t i = 0; i < count; i++) {
		order[i] = (struct heap_entry){ spool->open[i].time, i };
		is_sorted &= !i || order[i].time >= order[i - 1].time;
	}
	if (!is_sorted)
		qsort(order, count, sizeof *order, compare_heads);
	for (size_t i = 0; i < count; i++) {
		struct trace_record *record = &spool->open[order[i].run];

		record->time = i + 1 < count ? order[i + 1].time - order[i].time : 0;
		end = pack(record, end);
	}

	struct run run = { .file_offset = spool->file_size, .size = (size_t)(end - spool->packed) };

	if (!write_run(spool, run.size)) {
		run.packed = xmemdup(spool->packed, run.size + WORD_SIZE);
		spool->memory_size += run.size;
	}
	time_heap_add(&spool->heads, order[0].time, spool->runs.count);
	vector_push(&spool->runs, run);
	spool->open_count = 0;
}

struct trace_record *spool_place(struct spool *spool)
{
	if (UNLIKELY(spool->open_count == RUN_LENGTH))
		close_run(spool);
	return &spool->open[spool->open_count];
}

void spool_keep(struct spool *spool)
{
	spool->open_count++;
}

void spool_rewind(struct spool *spool)
{
	close_run(spool);
}

static bool read_run(const struct spool *spool, struct run *run, struct error *error)
{
	run->packed = xcalloc(run->size + WORD_SIZE, 1);
	if (pread(spool->file, run->packed, run->size, (off_t)run->file_offset) !=
	    (ssize_t)run->size)
		return error_set_system(error, errno,
					"cannot read the trace's temporary file back");
	return true;
}

enum pull spool_next(struct spool *spool, struct trace_record *record, struct error *error)
{
	if (!spool->heads.count)
		return PULL_END;

	const struct heap_entry head = spool->heads.items[0];
	struct run *run = &spool->runs.items[head.run];

	if (!run->packed && !read_run(spool, run, error))
		return PULL_FAILED;
	run->given = (size_t)(unpack(run->packed + run->given, record) - run->packed);
	if (run->given < run->size) {
		if (record->time)
			time_heap_advance_first(&spool->heads, head.time + record->time);
	} else {
		time_heap_remove_first(&spool->heads);
		free(run->packed);
		run->packed = NULL;
	}
	record->time = head.time;
	return PULL_EVENT;
}
