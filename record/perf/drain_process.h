/*
 * Empties the rings from another session, for a target with many threads.
 *
 * When hundreds of threads become busy at once, the scheduler runs most of them before any thread
 * that wakes among them, and no ring lasts so long. An ordinary user cannot raise a priority, but
 * the scheduler shares time among sessions first (see autogroup in sched(7)), and only a process
 * can start one. So a child, cgrec-drain, takes over the rings and the backlog, and sends the
 * records through a socket. It shares no memory with cgrec, and either may be killed at any moment.
 */
#pragma once

#include "record/perf/backlog.h"

struct drain_process;

/* NULL if it would not help, or cannot be started. Else the backlog is lent until it is freed. */
struct drain_process *drain_process_new(struct backlog *backlog);

/* Once it has ended, or to give up what it holds. False if that may have lost records. */
bool drain_process_free(struct drain_process *process);

enum delivery {
	DELIVERY_RECORD,    /* which lasts until the next call */
	DELIVERY_CAUGHT_UP, /* all up to some moment of this round has come */
	DELIVERY_ENDED,
};

/* From now on it empties the rings at that interval. */
enum delivery drain_process_take(struct drain_process *process, uint64_t interval_ns,
				 struct backlog_record *record);

/* It sends what it holds, and ends. */
void drain_process_stop(struct drain_process *process);
