/*
 * In waiting time, a thread is idle if it spent nearly all of the recording in one wait while
 * another thread of its process worked. Such threads would outweigh every wait that matters.
 */
#pragma once

#include "report/load/tally.h"

/* By owner; the caller frees it. The tally must have DETAIL_THREADS, and be of one recording. */
bool *idle_threads_find(const struct tally *tally, const struct profile *profile);
