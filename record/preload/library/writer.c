#include "base/macros.h"
#include "record/preload/library/library.h"

#include <sys/prctl.h>

uint64_t read_clock_ns(clockid_t clock)
{
	struct kernel_time now = { 0 };

	kernel_call(SYS_clock_gettime, clock, &now);
	return (uint64_t)now.seconds * NS_PER_SECOND + (uint64_t)now.nanoseconds;
}

static bool claim_block(uint32_t block)
{
	uint32_t *owner = &process.pool->owners[block], nobody = 0;

	if (__atomic_load_n(owner, __ATOMIC_RELAXED) ||
	    !__atomic_compare_exchange_n(owner, &nobody, process.pid, false, __ATOMIC_ACQUIRE,
					 __ATOMIC_RELAXED))
		return false;
	process.pool->next[block] = 0;
	return true;
}

/* Takes the lowest free blocks, so that the rest of the pool is never touched. */
static bool claim_run(struct writer *writer, size_t wanted)
{
	struct pool *pool = process.pool;
	uint32_t block = writer->record ? writer->last + 1 : 0;

	while (block < process.block_count && !claim_block(block))
		block++;
	if (block >= process.block_count)
		return false;
	if (writer->record)
		pool->next[writer->last] = block + 1;
	else
		writer->first = block;
	writer->at = pool->blocks[block];
	writer->end = writer->at + POOL_BLOCK_SIZE;
	while ((size_t)(writer->end - writer->at) < wanted && block + 1 < process.block_count &&
	       claim_block(block + 1)) {
		pool->next[block] = block + 2;
		writer->end += POOL_BLOCK_SIZE;
		block++;
	}
	writer->last = block;
	return true;
}

bool writer_begin(struct writer *writer, enum pool_record_kind kind, size_t wanted)
{
	*writer = (struct writer){ 0 };
	if (!claim_run(writer, sizeof *writer->record + wanted))
		return false;
	writer->record = (struct pool_record *)writer->at;
	*writer->record = (struct pool_record){
		.time = read_clock_ns(CLOCK_MONOTONIC),
		.kind = kind,
		.pid = process.pid,
		.tid = (uint32_t)kernel_call(SYS_gettid),
		.epoch = __atomic_load_n(pool_epoch(process.pool, process.pid), __ATOMIC_SEQ_CST),
	};
	kernel_call(SYS_prctl, PR_GET_NAME, writer->record->comm);
	writer_advance(writer, sizeof *writer->record);
	return true;
}

size_t writer_room(struct writer *writer, size_t wanted)
{
	if (!wanted || (writer->at == writer->end && !claim_run(writer, wanted)))
		return 0;
	return MIN(wanted, (size_t)(writer->end - writer->at));
}

void writer_publish(struct writer *writer)
{
	__atomic_store_n(&process.pool->sizes[writer->first], writer->size, __ATOMIC_RELEASE);
}

void writer_send(enum pool_record_kind kind, uint32_t value, const char *text)
{
	struct writer writer;

	if (!writer_begin(&writer, kind, 0))
		return;

	const size_t size = writer_room(&writer, strlen(text));

	writer.record->value = value;
	memcpy(writer.at, text, size);
	writer_advance(&writer, size);
	writer_publish(&writer);
}
