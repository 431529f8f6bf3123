/*
 * In waiting time, a thread is idle if it spent nearly all of the recording in one wait while
 * another thread of its process worked. Such threads would outweigh every wait that matters.
 */
#pragma once

#include "report/load/aggregator.h"

/* Whether waiting time was recorded. */
bool idle_threads_are_possible(const struct catalog *catalog);

/* By owner; the caller frees it. The aggregator must have DETAIL_THREADS, and be of one recording.
 */
bool *idle_threads_find(const struct aggregator *aggregator, const struct profile *profile);
