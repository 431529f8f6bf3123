#include "import/trace/spool.h"

#include "base/file.h"
#include "import/trace/merge.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum {
	RUN_LENGTH = 4096,
	RUNS_IN_MEMORY = 16,
};

struct run {
	struct trace_record *records; /* NULL while they are only in the file */
	uint64_t file_offset;
	uint32_t count;
	uint32_t given;
};

struct spool {
	struct trace_record *open; /* room for a run, or NULL */
	uint32_t open_count;
	bool open_is_unsorted;
	VECTOR(struct run) runs;
	merge_heap heads;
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
		free(run->records);
	vector_fini(&spool->runs);
	vector_fini(&spool->heads);
	file_closep(&spool->file);
	free(spool->open);
	free(spool);
}

static struct trace_record *take_room(struct spool *spool)
{
	struct trace_record *room = spool->open;

	spool->open = NULL;
	return room ? room : xmalloc(RUN_LENGTH * sizeof *room);
}

static int compare_heads(const void *left, const void *right)
{
	const struct merge_head *a = left, *b = right;

	return merge_is_before(*b, *a) - merge_is_before(*a, *b);
}

static void sort_open_run(struct spool *spool)
{
	AUTO_FREE struct trace_record *unsorted = take_room(spool);
	AUTO_FREE struct merge_head *order = xcalloc(spool->open_count, sizeof *order);

	for (size_t i = 0; i < spool->open_count; i++)
		order[i] = (struct merge_head){ unsorted[i].time, i };
	qsort(order, spool->open_count, sizeof *order, compare_heads);
	spool->open = take_room(spool);
	for (size_t i = 0; i < spool->open_count; i++)
		spool->open[i] = unsorted[order[i].run];
}

static bool write_open_run(struct spool *spool)
{
	const size_t size = spool->open_count * sizeof *spool->open;

	if (spool->runs.count < RUNS_IN_MEMORY || spool->file_failed)
		return false;
	if (spool->file < 0) {
		const char *folder = getenv("TMPDIR");

		spool->file = open(folder ? folder : "/tmp", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
	}
	spool->file_failed = spool->file < 0 || file_write_all(spool->file, spool->open, size) != 0;
	spool->file_size += size;
	return !spool->file_failed;
}

static void close_run(struct spool *spool)
{
	struct run run = { .file_offset = spool->file_size, .count = spool->open_count };

	if (spool->open_is_unsorted)
		sort_open_run(spool);
	merge_add(&spool->heads, (struct merge_head){ spool->open[0].time, spool->runs.count });
	if (!write_open_run(spool))
		run.records = take_room(spool);
	vector_push(&spool->runs, run);
	spool->open_count = 0;
	spool->open_is_unsorted = false;
}

void spool_add(struct spool *spool, const struct trace_record *record)
{
	if (!spool->open_count)
		spool->open = take_room(spool);
	else if (record->time < spool->open[spool->open_count - 1].time)
		spool->open_is_unsorted = true;
	spool->open[spool->open_count++] = *record;
	if (spool->open_count == RUN_LENGTH)
		close_run(spool);
}

void spool_rewind(struct spool *spool)
{
	if (spool->open_count)
		close_run(spool);
}

static bool read_run(struct spool *spool, struct run *run, struct error *error)
{
	const size_t size = run->count * sizeof *run->records;

	run->records = take_room(spool);
	if (pread(spool->file, run->records, size, (off_t)run->file_offset) != (ssize_t)size)
		return error_set_system(error, errno,
					"cannot read the trace's temporary file back");
	return true;
}

enum pull spool_next(struct spool *spool, struct trace_record *record, struct error *error)
{
	if (!spool->heads.count)
		return PULL_END;

	const size_t index = spool->heads.items[0].run;
	struct run *run = &spool->runs.items[index];

	if (!run->records && !read_run(spool, run, error))
		return PULL_FAILED;
	*record = run->records[run->given++];
	if (run->given < run->count) {
		merge_replace_first(&spool->heads,
				    (struct merge_head){ run->records[run->given].time, index });
	} else {
		merge_remove_first(&spool->heads);
		free(spool->open);
		spool->open = run->records;
		run->records = NULL;
	}
	return PULL_EVENT;
}
