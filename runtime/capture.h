/*
 * A language's frames, as read from one thread at one instant. It holds the names themselves, since
 * the objects that they came from may be freed, and their addresses used again, a moment later.
 * All zero is an empty capture.
 */
#pragma once

#include "base/buffer.h"
#include "base/vector.h"

#include <stdbool.h>

enum {
	CAPTURE_FRAME_LIMIT = 16 * 1024,
	CAPTURE_TEXT_LIMIT = 1024 * 1024,
};

struct runtime_frame {
	uint64_t address;    /* of the runtime's own record of it */
	uint32_t activation; /* an index, into `activations` or `calls` */
	uint32_t function;   /* this and `file` are offsets of strings in `text` */
	uint32_t file;
	uint32_t line;	     /* or 0 */
	uint32_t first_line; /* of the function */
};

/* With PLACEMENT_BY_ORDER: a call of the interpreter's loop, or one of a C function. */
struct runtime_call {
	uint64_t state;	   /* the coroutine that made it */
	uint64_t function; /* the run-time address of the C function, or 0 */
	bool is_in_image;  /* that lies in the interpreter's file */
};

/* A place on the native stack below which a state runs, such as its jmp_buf. */
struct runtime_guard {
	uint64_t address;
	uint64_t state;
	bool is_coroutine;
};

/* A call that changed stacks, with a copy of the caller's from its return address up. */
struct runtime_switch {
	uint64_t from; /* the sp of the function that did so */
	uint64_t to;
	uint32_t offset; /* of the copy, in `text` */
	uint32_t size;
};

struct runtime_capture {
	/* The interpreter that was assumed; NULL and 0 if nothing was read. */
	const struct runtime_build *build;
	uint64_t root;

	bool is_sound;			     /* all that was read passed its checks */
	VECTOR(struct runtime_frame) frames; /* innermost first */
	/* For each call of the interpreter's loop, innermost first: a variable's address in it. */
	VECTOR(uint64_t) activations;
	VECTOR(struct runtime_call) calls; /* by state, and then innermost first */
	VECTOR(struct runtime_guard) guards;
	VECTOR(struct runtime_switch) switches;
	struct buffer text;
};

static inline void runtime_capture_fini(struct runtime_capture *capture)
{
	vector_fini(&capture->frames);
	vector_fini(&capture->activations);
	vector_fini(&capture->calls);
	vector_fini(&capture->guards);
	vector_fini(&capture->switches);
	buffer_fini(&capture->text);
	*capture = (struct runtime_capture){ 0 };
}

/* The memory that it has taken. */
static inline size_t runtime_capture_size(const struct runtime_capture *capture)
{
	return capture->frames.capacity * sizeof *capture->frames.items +
	       capture->activations.capacity * sizeof *capture->activations.items +
	       capture->calls.capacity * sizeof *capture->calls.items +
	       capture->guards.capacity * sizeof *capture->guards.items +
	       capture->switches.capacity * sizeof *capture->switches.items +
	       capture->text.capacity;
}

static inline const char *runtime_capture_text(const struct runtime_capture *capture,
					       uint32_t offset)
{
	return (const char *)capture->text.bytes + offset;
}
