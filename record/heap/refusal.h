/* Says why a heap is not recorded, and what to do instead. */
#pragma once

#include "libsample/event_queue.h"
#include "record/heap/rings.h"
#include "record/options.h"
#include "record/preload/program.h"

/* Fails unless the target is a command that can load the library. */
bool heap_check_target(const struct record_options *options, struct error *error);

/* For a process that the command started. */
void heap_note_obstacle(struct event_queue *queue, enum obstacle obstacle, const char *program);
void heap_note_stop(struct event_queue *queue, enum heap_stop stop, const char *program);
