/*
 * PLACEMENT_BY_ORDER, for a language whose frames do not say where on the native stack they run.
 *
 * A call of the interpreter's loop belongs to the state that has the nearest guard outside it. A
 * state's runs of frames are then paired with its loops in order, and their numbers must agree. A
 * C function that the language called is found by its address.
 */
#pragma once

#include "image/store/store.h"
#include "runtime/processes.h"
#include "unwind/walk/walk.h"

/* A native frame. */
struct order_native {
	bool is_loop;	/* the caller sets this one */
	bool is_hidden; /* it is the interpreter's, though it may have no symbol to say so */

	bool calls_c; /* a loop that has called a C function */
	bool is_described;
	bool is_named;
	uint64_t start; /* the ELF address of its function, or 0 */
	uint64_t state; /* that a loop runs */
};

struct order_place {
	uint32_t frame; /* of the capture */
	uint32_t home;	/* the native frame just outside it */
};

/* All zero is ready for use. */
struct call_order {
	VECTOR(struct order_native) natives; /* one for each frame of the walk */
	VECTOR(struct order_place) places;   /* innermost first */

	VECTOR(uint32_t) loops;	  /* of one state, innermost first */
	VECTOR(uint32_t) anchors; /* by call: the loop that runs it or called it */
};

void call_order_fini(struct call_order *order);

/* Fills `places`, which may leave frames out. False if the two stacks do not agree. */
bool call_order_place_frames(struct call_order *order, struct image_store *images,
			     const struct runtime_process *process,
			     const struct runtime_capture *capture, const struct walk *walk);
