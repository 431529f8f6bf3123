#include "record/heap/watch.h"

#include <stdlib.h>

enum {
	WORD_SIZE = sizeof(uint64_t),
	BRIDGED_GAP = 1024, /* cheaper to copy than another piece is, and less than a page */
};

static int compare_reads(const void *left, const void *right)
{
	const struct snapshot_read *one = left, *other = right;

	return COMPARE(one->address, other->address);
}

void heap_watch_fill(struct heap_watch *watch, struct waiter_reader *reader,
		     const struct heap_call *call)
{
	struct snapshot *memory = &reader->reader.memory;
	uint64_t start = 0, end = 0; /* of the last piece, in whole words */
	uint32_t count = 0;
	size_t size = 0;

	memory->logs_reads = false;
	vector_sort(&memory->reads, compare_reads);
	vector_for_each(read, &memory->reads) {
		if (!count || read->address > end + BRIDGED_GAP) {
			start = end = read->address - read->address % WORD_SIZE;
			count++;
		}

		const uint64_t reach =
			(read->address + read->size + WORD_SIZE - 1) / WORD_SIZE * WORD_SIZE;
		const uint64_t added = MAX(reach, end) - end;

		if (count > HEAP_WATCH_PIECE_LIMIT || reach < read->address ||
		    added > HEAP_WATCH_SIZE - size)
			return;
		memset((uint8_t *)watch->masks + size, 0, (size_t)added);
		size += (size_t)added;
		end += added;
		watch->pieces[count - 1] =
			(struct heap_range){ .start = start, .length = end - start };

		const size_t offset = size - (size_t)(end - read->address);

		memset((uint8_t *)watch->masks + offset, UINT8_MAX, read->size);
		if (!snapshot_copy(memory, read->address, (uint8_t *)watch->words + offset,
				   read->size))
			return;
	}
	watch->tid = call->tid;
	watch->sp = reader->capture.build->runtime->ignores_sp ? 0 : call->sp;
	watch->piece_count = count;
}
