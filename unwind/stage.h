/*
 * The unwinding stage: a source over another, which gives every sample its `stack` and `end`.
 *
 * It follows mappings, forks, execs, renames and exits, fills `task.comm` where that is 0, and
 * turns the kernel's chains and stack dumps into frames. It also resumes stored partial walks, and
 * stitches stacks that are deeper than their dump. A sample with no chain and no user state passes
 * unchanged. What happens to a dump follows from the `call_graph` of the sample's counter.
 *
 * While recording it swallows mappings, and gives EXEC and MAP for a process just before a sample
 * that keeps its dump. It also bounds the catalog, so nothing else may call
 * catalog_forget_stacks() while it runs. All other events pass through, though they may be held
 * while a stitched stack waits for its evidence: in a recorder, for under half a second.
 */
#pragma once

#include "libsample/source.h"

struct image_store;
struct walk_engine;

struct unwind_options {
	struct image_store *images;	  /* borrowed */
	bool recording;			  /* the processes are alive, and on this machine */
	bool keep_dumps;		  /* while recording: false for --no-dumps */
	const struct walk_engine *engine; /* NULL for the built-in walker */
};

struct source *unwind_stage_new(struct source *inner, struct catalog *catalog,
				const struct unwind_options *options);

/* Whether it should be pulled often: each pull is a chance to see a deep stack's callers. */
bool unwind_stage_seeks_evidence(const struct source *source);

/* Whether it has use for the parent's state at each fork; see births.h. */
bool unwind_stage_awaits_forks(const struct source *source);

/* For a new file: mappings are given again before the next sample that needs them. */
void unwind_stage_forget_announced(struct source *source);
