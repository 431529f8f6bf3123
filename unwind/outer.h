/* Walks the part of a running thread's stack that a sample's dump did not reach. */
#pragma once

#include "unwind/walk.h"

/* All zero is ready for use. */
struct outer_reader {
	struct walk walk;
	uint8_t *window;
	size_t bytes_read; /* by the last call */
};

void outer_reader_fini(struct outer_reader *reader);

/*
 * Walks `cut` again into `reader->walk`, from frame `*first` on over the stack as it is now. True
 * if that finds the outermost frames of `cut` still in place, and goes on to the root.
 */
bool outer_read(struct outer_reader *reader, struct walker *walker,
		const struct walk_subject *subject, const struct user_state *user,
		const struct walk *cut, size_t *first);
