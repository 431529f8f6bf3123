/*
 * The unwinding stage: a source over another, which gives every sample its `stack` and `end`.
 *
 * It fills `task.comm` where that is 0, and turns the kernel's chains and stack dumps into frames.
 * It also resumes stored partial walks. Every frame comes from the sample's own instant: nothing is
 * borrowed from another. A sample with no chain and no user state passes unchanged. What happens to
 * a dump follows from the `call_graph` of the sample's counter.
 *
 * While recording it swallows mappings, and gives EXEC and MAP for a process just before a sample
 * that keeps its dump. It also bounds the catalog, so nothing else may call
 * catalog_forget_stacks() while it runs. All other events pass through at once.
 */
#pragma once

#include "libsample/source.h"
#include "unwind/walk/walk.h"

struct image_store;
struct tasks;

/* A sample whose stack went beyond its dump, or nearly did. */
struct deep_stack {
	uint32_t tid;
	uint64_t sp;
	uint64_t missing; /* the address that the walk lacked, or 0 if it reached the root */
	uint64_t root;	  /* else the sp of that */
	bool is_beyond_dump;
	bool has_short_dump; /* the kernel could not read a page of it */
};

struct unwind_options {
	struct image_store *images; /* borrowed */
	struct tasks *tasks; /* that an earlier stage keeps; with NULL this stage keeps its own */
	bool recording;	     /* the processes are alive, and on this machine */
	bool keep_dumps;     /* while recording: false for --no-dumps */
	bool raw_dumps;	     /* kept dumps are not scrubbed */
	const struct arch *live_kernel;	  /* while recording, or NULL */
	const struct walk_engine *engine; /* NULL for the built-in walker */

	/* So that later samples can come with `user->outer`. May be NULL. */
	void (*note_deep_stack)(void *context, const struct deep_stack *stack);
	/* Sees each walk of a fresh dump before it is interned, and may add to it. May be NULL. */
	void (*add_frames)(void *context, uint32_t pid, const struct sample *sample,
			   struct walk *walk);
	/*
	 * For such a walk that a switch of stacks has ended: the other stack, from the return
	 * address up, or an empty view. May be NULL.
	 */
	struct stack_view (*find_other_stack)(void *context, uint32_t pid,
					      const struct sample *sample, const struct walk *walk);
	void *context;
	struct guide_finder guides; /* for the same walks */
};

struct source *unwind_stage_new(struct source *inner, struct catalog *catalog,
				const struct unwind_options *options);

/* For a new file: mappings are given again before the next sample that needs them. */
void unwind_stage_forget_announced(struct source *source);
