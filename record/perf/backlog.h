/*
 * Records that have left the rings and wait to be decoded, in order of time.
 *
 * A ring holds a few hundredths of a second, since a sample takes its dump's full room there. Here
 * it takes only what may hold frames. So while the walker is held up, by a slow file or by the
 * scheduler, another thread can empty the rings.
 */
#pragma once

#include "record/perf/block_pool.h"
#include "record/perf/merge.h"
#include "record/perf/stack_starts.h"

#include <pthread.h>

struct backlog_block;

struct backlog {
	pthread_mutex_t lock; /* for this group */
	struct merge merge;
	struct backlog_block *oldest, *newest;
	bool is_lent;		/* another process reads the rings */
	struct block_pool pool; /* once that is used up, the kernel drops samples and counts them */

	struct backlog_block *reading;
	size_t read_size;
	struct stack_starts starts;
};

struct backlog_record {
	const uint8_t *bytes;
	uint32_t ring; /* the index of the one that it came from */
	uint16_t size;
	uint16_t dump_room; /* before the record was shortened, or 0 if it was not */
};

void backlog_init(struct backlog *backlog, struct ring *rings, size_t ring_count,
		  const struct perf_decoder *decoder);
void backlog_fini(struct backlog *backlog);

/* Takes a handful of records from the rings, if there is room. True if that emptied them. */
bool backlog_fill(struct backlog *backlog);

/* The same for a larger share, from another thread. True if a further call would take more. */
bool backlog_fill_ahead(struct backlog *backlog);

/* The oldest record, which lasts until the next call, or false. One thread at a time. */
bool backlog_take(struct backlog *backlog, struct backlog_record *record);

/* Leaves the rings to another process, or goes on from where that has left them. */
void backlog_set_lent(struct backlog *backlog, bool is_lent);

/* In the child of a fork, which has a copy of the lent backlog but none of the rings' memory. */
bool backlog_adopt(struct backlog *backlog);

/* Whether a ring may have dropped records, and had no later one to tell of that with. */
bool backlog_ended_full(const struct backlog *backlog);

/* The process that had the rings found that so. */
void backlog_note_full(struct backlog *backlog);
