/*
 * The memory that cgrec shares with the library in each sampled process: a pool of blocks. A writer
 * claims blocks, fills them and publishes the chain as one record. Unlike in a ring, a writer that
 * is stopped or killed halfway holds up nobody, and no writer ever waits for cgrec.
 */
#pragma once

#include "arch/registers.h"
#include "base/macros.h"

#define SAMPLE_POOL_VARIABLE "CGPROF_SAMPLE_POOL"

#ifndef POOL_VARIABLE /* the heap's library has its own */
/* Its value is the pool's path under /proc. */
#define POOL_VARIABLE SAMPLE_POOL_VARIABLE
/* What that path links to starts so. It changes with the layout. */
#define POOL_NAME "cgprof-samples-1"
#endif

/* MAKE_THREAD_CPUCLOCK(0, CPUCLOCK_VIRT) in the kernel's posix-timers.h. */
#define OWN_USER_TIME_CLOCK (-3)

enum {
	POOL_BLOCK_SIZE = 4096,
	POOL_BLOCK_LIMIT = 32 * 1024,
	POOL_EPOCH_COUNT = 8 * 1024,
	POOL_COMM_SIZE = 16,
};

enum pool_state {
	POOL_PAUSED,
	POOL_SAMPLING,
	POOL_CLOSED,
};

struct pool {
	uint64_t interval_ns;
	uint32_t dump_limit;
	uint32_t recorder_pid;
	uint32_t state;
	uint32_t lost_samples;

	/*
	 * By pid, modulo the count. A process's epoch ends when it may lose code, at dlclose or
	 * exec, so a memory map serves only samples of its own epoch.
	 */
	uint32_t epochs[POOL_EPOCH_COUNT];

	uint32_t owners[POOL_BLOCK_LIMIT]; /* a pid, or 0 for a free block */
	uint32_t next[POOL_BLOCK_LIMIT];   /* the next block's index plus one, or 0 */
	uint32_t sizes[POOL_BLOCK_LIMIT];  /* of the record that starts here, once it is whole */

	_Alignas(POOL_BLOCK_SIZE) uint8_t blocks[][POOL_BLOCK_SIZE];
};

enum pool_record_kind {
	POOL_FORK,    /* `value` is the parent's pid */
	POOL_EXEC,    /* likewise */
	POOL_SAMPLE,  /* `value` is the CPU; struct pool_sample and the stack follow */
	POOL_MAPS,    /* `value` is the microseconds spent reading /proc/PID/maps, which follows */
	POOL_REFUSAL, /* `value` is an enum obstacle; the program's name follows */
};

struct pool_record {
	uint64_t time;
	uint32_t kind;
	uint32_t pid;
	uint32_t tid;
	uint32_t epoch;
	uint32_t value;
	char comm[POOL_COMM_SIZE];
};

struct pool_sample {
	struct registers registers;
	uint32_t dump_asked;
};

/* A map's time is when the reading began, since it may lack code that was loaded after that. */
static inline void pool_end_maps(struct pool_record *maps, uint64_t now)
{
	maps->value = (uint32_t)((now - maps->time) / NS_PER_US + 1);
}

static inline uint32_t *pool_epoch(struct pool *pool, uint32_t pid)
{
	return &pool->epochs[pid % POOL_EPOCH_COUNT];
}
