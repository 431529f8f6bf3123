/*
 * Holding a thread at each sample would slow an interpreter that allocates much. So the library is
 * given the bytes from which the last frames were read, and holds the thread only if they differ.
 */
#pragma once

#include "record/heap/rings.h"
#include "runtime/waiter.h"

/* From a reader that has logged its reads. With too many, the watch stays empty. */
void heap_watch_fill(struct heap_watch *watch, struct waiter_reader *reader,
		     const struct heap_call *call);
