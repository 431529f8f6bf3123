#include "record/preload/reader.h"

#include "base/file.h"
#include "record/system/id_list.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

static size_t pool_size(const struct pool_reader *reader)
{
	return sizeof *reader->pool + (size_t)reader->block_count * POOL_BLOCK_SIZE;
}

bool pool_reader_init(struct pool_reader *reader, size_t size, struct error *error)
{
	*reader = (struct pool_reader){
		.fd = memfd_create(POOL_NAME, MFD_CLOEXEC | MFD_ALLOW_SEALING),
		.block_count = (uint32_t)MIN(size / POOL_BLOCK_SIZE, (size_t)POOL_BLOCK_LIMIT),
	};

	void *memory = MAP_FAILED;

	if (reader->fd >= 0 && ftruncate(reader->fd, (off_t)pool_size(reader)) == 0 &&
	    fcntl(reader->fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0)
		memory = mmap(NULL, pool_size(reader), PROT_READ | PROT_WRITE, MAP_SHARED,
			      reader->fd, 0);
	if (memory == MAP_FAILED) {
		error_set_system(error, errno, "cannot make shared memory for the samples");
		return error_remedy(error, "it needs Linux 3.17, and room under ulimit -f and -v");
	}
	reader->pool = memory;
	reader->pool->recorder_pid = (uint32_t)getpid();
	return true;
}

void pool_reader_fini(struct pool_reader *reader)
{
	if (reader->pool)
		munmap(reader->pool, pool_size(reader));
	file_closep(&reader->fd);
}

/* `budget` bounds the work, since the chains may have been made into circles. */
static void take_chain(struct pool_reader *reader, uint32_t block, uint32_t size, uint32_t *budget,
		       record_list *records)
{
	struct pool *pool = reader->pool;
	struct taken_record record = { 0 };
	size_t skipped = sizeof record.header;

	memcpy(&record.header, pool->blocks[block], sizeof record.header);
	record.header.comm[POOL_COMM_SIZE - 1] = '\0';
	__atomic_store_n(&pool->sizes[block], 0, __ATOMIC_RELAXED);
	buffer_reserve(&record.body, MIN((size_t)size, (size_t)*budget * POOL_BLOCK_SIZE));
	for (; block < reader->block_count && *budget; --*budget, skipped = 0) {
		const uint32_t next = __atomic_load_n(&pool->next[block], __ATOMIC_RELAXED);
		const uint32_t part = MIN(size, (uint32_t)POOL_BLOCK_SIZE);

		if (part > skipped)
			buffer_append(&record.body, pool->blocks[block] + skipped, part - skipped);
		size -= part;
		__atomic_store_n(&pool->owners[block], 0, __ATOMIC_RELEASE);
		block = next - 1;
	}
	if (size || !record.header.pid || record.header.pid > INT32_MAX || !record.header.tid ||
	    record.header.tid > INT32_MAX)
		buffer_fini(&record.body);
	else
		vector_push(records, record);
}

uint32_t pool_reader_take(struct pool_reader *reader, record_list *records)
{
	/* A block may be freed, written again and taken again within one pass. */
	const uint32_t limit = 4 * reader->block_count;
	uint32_t budget = limit;

	for (uint32_t block = 0; block < reader->block_count && budget > reader->block_count;
	     block++) {
		const uint32_t size =
			__atomic_load_n(&reader->pool->sizes[block], __ATOMIC_ACQUIRE);

		if (size)
			take_chain(reader, block, size, &budget, records);
	}
	return limit - budget;
}

void pool_reader_reclaim(struct pool_reader *reader, record_list *records)
{
	uint32_t *owners = reader->pool->owners;
	CLEANUP(vector_fini) id_list dead = { 0 };

	/* The dead are listed first: what they published is then sure to be taken, not dropped. */
	for (uint32_t block = 0; block < reader->block_count; block++) {
		const uint32_t pid = __atomic_load_n(&owners[block], __ATOMIC_RELAXED);

		if (pid && (pid > INT32_MAX || (kill((pid_t)pid, 0) != 0 && errno == ESRCH))) {
			vector_push(&dead, block);
			vector_push(&dead, pid);
		}
	}
	pool_reader_take(reader, records);
	for (size_t i = 0; i < dead.count; i += 2)
		__atomic_compare_exchange_n(&owners[dead.items[i]], &dead.items[i + 1], 0, false,
					    __ATOMIC_RELAXED, __ATOMIC_RELAXED);
}

uint32_t pool_reader_take_loss(struct pool_reader *reader)
{
	return __atomic_exchange_n(&reader->pool->lost_samples, 0, __ATOMIC_RELAXED);
}
