/* The thread that compresses and writes, and the queue of work for it, done in order. */
#pragma once

#include "libsample/chunk.h"
#include "record/output/sink.h"

enum job_kind {
	JOB_PACK_AND_WRITE,
	JOB_WRITE, /* `chunk.records` holds bytes for the file as they are */
	JOB_ROTATE,
	JOB_RESTART,
	JOB_FORGET, /* the oldest part that is kept in memory */
	JOB_SAVE,
	JOB_CLOSE,
};

struct write_queue_status {
	size_t queued_bytes;
	size_t queued_jobs;
	uint64_t written_bytes;
	uint64_t saved_bytes; /* by the last JOB_SAVE */
	uint32_t file_number; /* how many files came before the open one */
	uint64_t file_identity;
	bool failed; /* later jobs are dropped */
};

struct write_queue;

/* Borrows the sink, which belongs to the queue's thread once that has started. */
struct write_queue *write_queue_new(struct sink *sink);
void write_queue_free(struct write_queue *queue);

bool write_queue_start(struct write_queue *queue, struct error *error);

/* Takes over the chunk's memory, and leaves it empty. NULL for a job with no bytes. */
void write_queue_add(struct write_queue *queue, enum job_kind kind, struct chunk *chunk);

struct write_queue_status write_queue_status(struct write_queue *queue);

/* Waits for all jobs, and gives the first failure. */
bool write_queue_finish(struct write_queue *queue, struct error *error);
