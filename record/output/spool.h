/* The thread that compresses and writes, and the queue of work for it, done in order. */
#pragma once

#include "libsample/chunk.h"
#include "record/output/sink.h"

enum job_kind {
	JOB_PACK_AND_WRITE,
	JOB_WRITE, /* `chunk.records` holds bytes for the file as they are */
	JOB_ROTATE,
	JOB_RESTART,
	JOB_CLOSE,
};

struct spool_status {
	size_t queued_bytes;
	size_t queued_jobs;
	uint64_t written_bytes;
	bool failed; /* later jobs are dropped */
};

struct spool;

/* Borrows the sink, which only the spool's thread may use between spool_start() and the end. */
struct spool *spool_new(struct sink *sink);
void spool_free(struct spool *spool);

bool spool_start(struct spool *spool, struct error *error);

/* Takes over the chunk's memory, and leaves it empty. NULL for a job with no bytes. */
void spool_add(struct spool *spool, enum job_kind kind, struct chunk *chunk);

struct spool_status spool_status(struct spool *spool);

/* Waits for all jobs, and gives the first failure. */
bool spool_finish(struct spool *spool, struct error *error);
