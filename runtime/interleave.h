/*
 * Puts a language's frames in their places in a native walk of the same instant.
 *
 * Each goes just inside the call of the interpreter's loop that runs it. The two stacks were found
 * independently, so this is also the last check: they must agree on those calls, or no frame is
 * added. That rejects another thread's frames, and a chain that was being relinked.
 */
#pragma once

#include "runtime/call_order.h"

enum loop_state {
	LOOP_NONE,	/* the native frame is not the interpreter's loop */
	LOOP_FOUND,	/* it is */
	LOOP_EXPLAINED, /* and the runtime has told what it runs */
	LOOP_HELPER,	/* it is not, but its place shows that it is the interpreter's */
};

struct interleaver {
	struct image_store *images; /* with this set, all zero is ready for use */
	size_t name_bytes;	    /* that the catalog has had to keep */

	VECTOR(uint8_t) loops;	    /* by native frame: enum loop_state */
	VECTOR(uint32_t) activated; /* by activation, as far as known: its native frame */
	VECTOR(uint32_t) homes;	    /* likewise by the language's frame */
	VECTOR(struct walk_frame) frames;
	struct call_order order;
};

void interleaver_fini(struct interleaver *interleaver);

/*
 * Adds the frames of `user->runtime` to the walk, and marks the interpreter's own. If any cannot
 * be added, a walk that was whole gets an end that says why. False if the thread was not running
 * the language's code at all.
 */
bool interleaver_add_frames(struct interleaver *interleaver, const struct runtime_process *process,
			    const struct user_state *user, struct walk *walk);
