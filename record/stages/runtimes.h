/*
 * The runtimes stage: it follows which processes have an interpreter, has the sampler hold their
 * threads, and says in a note why any cannot be read. It comes before the unwinding stage, which
 * swallows mappings, and which calls back between walking a stack and interning it.
 */
#pragma once

#include "record/options.h"
#include "record/sampler.h"
#include "unwind/tasks/tasks.h"
#include "unwind/walk/walk.h"

/* Takes over `inner`, which owns the sampler, and borrows the rest. */
struct source *runtimes_stage_new(struct source *inner, struct sampler *sampler,
				  struct tasks *tasks, const struct record_options *options);

/* Adds the language's frames to the native walk of a sample of that process. */
void runtimes_stage_add_frames(struct source *source, uint32_t pid, const struct sample *sample,
			       struct walk *walk);

/* Likewise for a thread that is off its CPU now. Returns whether its memory was read. */
bool runtimes_stage_read_waiter(struct source *source, const struct thread *thread,
				const struct user_state *user, struct walk *walk);

/* See find_other_stack() in unwind/stage.h. */
struct stack_view runtimes_stage_find_other_stack(struct source *source, uint32_t pid,
						  const struct sample *sample,
						  const struct walk *walk);

/*
 * And for a thread that allocates. If it is held, `reader` reads it; else that is NULL, and the
 * frames are those of `user->runtime`. Returns whether its process has a runtime that is read.
 */
struct waiter_reader;
bool runtimes_stage_read_allocator(struct source *source, const struct task *task,
				   const struct user_state *user, struct waiter_reader *reader,
				   struct walk *walk);

/* For the walks of processes with a JIT compiler. `source` may be NULL. */
struct guide_finder runtimes_stage_guides(struct source *source);
