/*
 * In waiting time, a thread is idle if it spent nearly all of the recording in one wait while
 * another thread of its process worked. Such threads would outweigh every wait that matters.
 */
#pragma once

#include "report/load/loader.h"

/*
 * Sets `idle_rows` of each side, once its stacks are named. It needs DETAIL_THREADS. A comparison
 * leaves out only the functions in which idle threads alone wait, on both sides.
 */
void idle_threads_find(struct loader *loader);
