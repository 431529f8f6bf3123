/* Joins the readers of runtime/jit.h to the walker, and keeps each one's state for its process. */
#pragma once

#include "runtime/runtime.h"
#include "unwind/walk/walk.h"

struct guided_process {
	struct runtime_instance instance;
	image_id image;	      /* of the runtime's file */
	const char *obstacle; /* as its reader last gave it, or NULL */
	void *state;
};

struct jit_guide;

struct jit_guide *jit_guide_new(struct catalog *catalog);
void jit_guide_free(struct jit_guide *guide);

struct guided_process *guided_process_new(struct jit_guide *guide, uint32_t pid,
					  const struct arch *arch,
					  const struct runtime_instance *instance, image_id image);
void guided_process_free(struct guided_process *process);

/* For one walk of that process, and until the next call. NULL if it has an obstacle. */
struct walk_guide *jit_guide_begin(struct jit_guide *guide, struct guided_process *process,
				   const struct guide_request *request);
