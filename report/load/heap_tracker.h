/*
 * Follows sampled blocks from allocation to release, and makes the samples of heap-live and
 * heap-peak. Its memory follows the distinct stacks and the blocks that are live.
 *
 * The files of one recording continue each other; different recordings are added up.
 */
#pragma once

#include "base/ranges.h"
#include "libsample/source.h"
#include "report/profile/profile.h"

struct heap_tracker;

/*
 * `choice` is the value of --event, or NULL. It adds to the heap's part of the profile's facts, and
 * fills the profile's `heap_history` if there is one.
 */
struct heap_tracker *heap_tracker_new(struct profile *profile, const char *choice);
void heap_tracker_free(struct heap_tracker *tracker);
DEFINE_FREEP(heap_tracker);

/* Takes every event, with the joined ranges of --time. Where blocks are asked for, changes it. */
void heap_tracker_add(struct heap_tracker *tracker, struct event *event, const range_list *times);

/* After the last event. The source, which is borrowed, gives the samples, with their hosts. */
struct source *heap_tracker_finish(struct heap_tracker *tracker);
