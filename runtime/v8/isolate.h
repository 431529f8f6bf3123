/*
 * The code of one V8 isolate, each piece with the span of time in which it is known to have been at
 * its address. A frame gets a code only if that span holds its sample, or if a mark-compact hides
 * the span's start and the frame's own function vouches for the code.
 */
#pragma once

#include "runtime/v8/code.h"
#include "runtime/v8/heap.h"

/* What a frame held at the sample; 0 where it is not known. */
struct v8_frame {
	uint64_t pc; /* inside machine code; 0 to ask for the bytecode */
	uint64_t bytecode;
	uint64_t function; /* often young, and so moved by now */
	uint64_t vector;   /* of feedback */
};

/* V8 numbers scripts and optimised code in order, so these date them. */
struct v8_serials {
	int32_t script, optimization;
	uint64_t time; /* by which they existed */
};

struct v8_known_code;

/* All zero is one of which nothing is known. */
struct v8_isolate {
	struct v8_heap heap;
	struct v8_scripts scripts;
	VECTOR(struct v8_known_code *) codes; /* by address, with no overlap */
	struct map foreign;		      /* by pc: 1 plus the epoch in which it was not V8's */
	size_t code_bytes;

	struct v8_serials newest, pending, dated; /* the last is from before the sample */
};

enum v8_finding {
	V8_FOUND,
	V8_FOREIGN, /* such as WebAssembly */
	V8_DOUBTED,
};

void v8_isolate_fini(struct v8_isolate *isolate);

/* The memory that it has taken. */
size_t v8_isolate_size(const struct v8_isolate *isolate);

/* Call it for each sample of the isolate's thread. */
void v8_isolate_begin(struct v8_isolate *isolate, struct v8_memory *memory);

/* `*code` lasts until the next call. */
enum v8_finding v8_isolate_find_code(struct v8_isolate *isolate, struct v8_memory *memory,
				     const struct v8_frame *frame, struct v8_code **code);
