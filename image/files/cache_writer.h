/* Copies binaries and their debug files into the cache, away from the thread that records. */
#pragma once

#include "base/job.h"
#include "image/files/locate.h"

struct cache_copy {
	struct build build; /* its strings outlive the writer */
	int fd;
	uint64_t modified_ns; /* when it was mapped */
	uint32_t pid;	      /* of a process that mapped it */
};

typedef VECTOR(struct cache_copy) cache_copy_list;

/* All zero is an idle writer. */
struct cache_writer {
	cache_copy_list waiting;
	cache_copy_list current; /* the job's */
	struct job job;
};

/* Finishes all copies first. */
void cache_writer_fini(struct cache_writer *writer);

/* Takes over the descriptor. */
void cache_writer_add(struct cache_writer *writer, struct cache_copy copy);

/* Looks in the cache for what is waiting, and starts on the rest if the last copies are done. */
void cache_writer_continue(struct cache_writer *writer);
