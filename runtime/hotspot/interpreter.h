/* The interpreter's generated code, and its frames, which fp always points at once they are built.
 */
#pragma once

#include "runtime/hotspot/code_cache.h"

enum codelet_kind {
	CODELET_OTHER,
	CODELET_ENTRY, /* of a method, which builds its frame */
	CODELET_CALL,  /* the frame calls a method, or is returned to */
};

struct codelet {
	uint64_t end;
	uint64_t frame_set_at; /* of an entry: where fp is first the new frame's; else 0 */
	enum codelet_kind kind;
};

struct interpreter {
	struct span code;
	VECTOR(struct codelet) codelets;
};

/* False until it has all been generated. */
bool interpreter_read(struct jvm *jvm);

/* Names the frame, and finds its caller. */
bool interpreter_step(struct jvm *jvm, struct jit_frame *frame, struct jit_caller *caller);

/* For code that is on its way from a call to the method, and has no frame of its own. */
bool interpreter_find_entrant(struct jvm *jvm, const struct jit_frame *frame, bool has_sender_sp,
			      struct jit_caller *caller);
