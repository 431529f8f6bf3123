#include "import/trace/spool.h"

#include "base/file.h"
#include "import/trace/merge.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum {
	RUN_LENGTH = 2048,
	MEMORY_LIMIT = 2 * 1024 * 1024, /* of runs, before the file takes the others */
	WORD_SIZE = sizeof(uint32_t),
	WORD_COUNT = sizeof(struct trace_record) / WORD_SIZE,
	SIZE_CODE_BITS = 2,
	PACKED_SIZE_LIMIT = sizeof(struct trace_record) + WORD_SIZE,
};

_Static_assert(WORD_COUNT <= 32 / SIZE_CODE_BITS, "the sizes of a record's words must fit in one");

struct run {
	uint8_t *packed; /* NULL while it is only in the file; followed by a spare word */
	uint64_t file_offset;
	size_t size;
	size_t given; /* bytes */
};

struct spool {
	struct trace_record open[RUN_LENGTH];
	size_t open_count;
	bool open_is_unsorted;
	uint8_t packed[RUN_LENGTH * PACKED_SIZE_LIMIT + WORD_SIZE];
	VECTOR(struct run) runs;
	merge_heap heads;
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

/* Most words of a record are small, so each takes 0, 1, 2 or 4 bytes, as a word of codes says. */
static uint8_t *pack(const struct trace_record *record, uint8_t *into)
{
	uint32_t words[WORD_COUNT], codes = 0;
	uint8_t *at = into + WORD_SIZE;

	memcpy(words, record, sizeof words);
#pragma GCC unroll 16
	for (unsigned i = 0; i < WORD_COUNT; i++) {
		const uint32_t word = words[i], bytes = htole32(word);
		const uint32_t code =
			(uint32_t)(word > 0) + (word > UINT8_MAX) + (word > UINT16_MAX);

		memcpy(at, &bytes, WORD_SIZE);
		at += (1u << code) / 2;
		codes |= code << i * SIZE_CODE_BITS;
	}
	memcpy(into, &codes, WORD_SIZE);
	return at;
}

static const uint8_t *unpack(const uint8_t *at, struct trace_record *record)
{
	static const uint32_t masks[] = { 0, UINT8_MAX, UINT16_MAX, UINT32_MAX };
	uint32_t codes;

	memcpy(&codes, at, WORD_SIZE);
	at += WORD_SIZE;
#pragma GCC unroll 16
	for (unsigned i = 0; i < WORD_COUNT; i++, codes >>= SIZE_CODE_BITS) {
		const uint32_t code = codes % ARRAY_COUNT(masks);
		uint32_t word;

		memcpy(&word, at, WORD_SIZE);
		word = le32toh(word) & masks[code];
		memcpy((uint8_t *)record + i * WORD_SIZE, &word, WORD_SIZE);
		at += (1u << code) / 2;
	}
	return at;
}

static int compare_heads(const void *left, const void *right)
{
	const struct merge_head *a = left, *b = right;

	return merge_is_before(*b, *a) - merge_is_before(*a, *b);
}

static bool write_run(struct spool *spool, size_t size)
{
	if (spool->memory_size < MEMORY_LIMIT || spool->file_failed)
		return false;
	if (spool->file < 0) {
		const char *folder = getenv("TMPDIR");

		spool->file = open(folder ? folder : "/tmp", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
	}
	spool->file_failed =
		spool->file < 0 || file_write_all(spool->file, spool->packed, size) != 0;
	spool->file_size += size;
	return !spool->file_failed;
}

/* A packed record holds the time until the next one, which is what the merge needs to know. */
static void close_run(struct spool *spool)
{
	const size_t count = spool->open_count;
	struct merge_head order[RUN_LENGTH];
	uint8_t *end = spool->packed;

	for (size_t i = 0; i < count; i++)
		order[i] = (struct merge_head){ spool->open[i].time, i };
	if (spool->open_is_unsorted)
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
	merge_add(&spool->heads, (struct merge_head){ order[0].time, spool->runs.count });
	vector_push(&spool->runs, run);
	spool->open_count = 0;
	spool->open_is_unsorted = false;
}

void spool_add(struct spool *spool, const struct trace_record *record)
{
	if (spool->open_count == RUN_LENGTH)
		close_run(spool);
	if (spool->open_count && record->time < spool->open[spool->open_count - 1].time)
		spool->open_is_unsorted = true;
	spool->open[spool->open_count++] = *record;
}

void spool_rewind(struct spool *spool)
{
	if (spool->open_count)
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

	const struct merge_head head = spool->heads.items[0];
	struct run *run = &spool->runs.items[head.run];

	if (!run->packed && !read_run(spool, run, error))
		return PULL_FAILED;
	run->given = (size_t)(unpack(run->packed + run->given, record) - run->packed);
	if (run->given < run->size) {
		merge_replace_first(&spool->heads,
				    (struct merge_head){ head.time + record->time, head.run });
	} else {
		merge_remove_first(&spool->heads);
		free(run->packed);
		run->packed = NULL;
	}
	record->time = head.time;
	return PULL_EVENT;
}
