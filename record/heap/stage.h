/*
 * The heap stage: it preloads the heap's library into the command, and merges what that sends into
 * the stream. Allocations become samples that are yet to be walked, and the rest EVENT_HEAP.
 *
 * It reads a process's memory map at its first sample, and again only if a walk falls short. So a
 * second stage follows the unwinding stage, and sends such a sample round once more.
 */
#pragma once

#include "libsample/source.h"
#include "record/options.h"
#include "record/target/command.h"
#include "unwind/tasks/tasks.h"
#include "unwind/walk/walk.h"

struct heap;

/* Takes over `inner`, even if it fails. With `is_alone`, no sampler tells of execs and exits. */
struct heap *heap_new(struct source *inner, struct tasks *tasks, struct command *command,
		      uint32_t interval, bool is_alone, struct error *error);

/* Freeing this frees the heap. */
struct source *heap_stage(struct heap *heap);
struct source *heap_retry_stage_new(struct source *inner, struct heap *heap);

/* The command may allocate before the stream tells of this. */
void heap_set_sampling(struct heap *heap, bool is_on);

/* A descriptor that is readable when `fd` is, or when a process waits for the stage. */
int heap_wake_fd(struct heap *heap, int fd);

/*
 * False for another event's sample. Else takes the library's frames out of the walk, and has the
 * runtimes stage, which may be NULL, add a language's.
 */
bool heap_finish_walk(struct heap *heap, struct source *runtimes, const struct sample *sample,
		      struct walk *walk);
