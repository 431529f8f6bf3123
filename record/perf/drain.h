/*
 * Empties the rings in order of time, whatever the later stages are doing.
 *
 * Each wake-up costs more than a dozen samples do, so on a calm machine the main thread empties
 * them itself, when one is three quarters full. The drain's thread runs only if that is late, as
 * when the walker reads a large file. It copies and does nothing else. Where that thread may
 * not have real-time priority, a process takes over for a target with many threads.
 */
#pragma once

#include "record/perf/drain_process.h"
#include "record/perf/poller.h"
#include "record/perf/ring_set.h"

struct drain_pace {
	uint64_t ring_life_ns; /* how long a ring lasts on a busy CPU */
	/* Every sample wakes whoever polls its ring, so the rings are emptied by the clock. */
	bool is_timed;
	uint64_t target_threads;
};

struct drain {
	struct drain_pace pace; /* the owner may change it at any time */
	struct backlog backlog;

	struct poller all_rings;
	struct poller side_rings;
	bool is_emptied; /* the backlog holds the rest of this round */
	bool has_taken;	 /* a record, since the last wait */

	pthread_t thread;
	int timer; /* wakes the thread */
	bool has_thread;
	bool is_armed;
	bool is_ending;	   /* atomic */
	bool is_real_time; /* atomic */

	uint64_t crowd_size;	       /* of a target that could keep the thread from a CPU */
	struct drain_process *process; /* or NULL */
	bool is_process_over;	       /* stopped, or it could not start; there is no second one */
	bool has_lost_records;	       /* with that process; the owner clears it */
};

void drain_init(struct drain *drain, struct ring_set *rings, const struct perf_decoder *decoder);
/* Accepts one that is all zero. */
void drain_fini(struct drain *drain);

/* The next record, until the next call. False once it has given all up to some moment of this
 * round. */
bool drain_take(struct drain *drain, struct backlog_record *record);

/* Begins a new round, by the end of which any process has ended for good. */
void drain_stop_process(struct drain *drain);

/* Sleeps until the rings need emptying or the time is up. True if `wake_fd` is readable. */
bool drain_wait(struct drain *drain, int wake_fd, uint64_t timeout_ns);
