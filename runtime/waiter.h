/*
 * A language's frames for a thread that is off its CPU. That needs no holding: the frames cannot
 * change until the thread runs again, and the caller must find out whether it did.
 */
#pragma once

#include "runtime/interleave.h"
#include "runtime/reader.h"

/* All zero is ready for use. */
struct waiter_reader {
	struct runtime_reader reader;
	struct runtime_capture capture;
	struct buffer stack;
};

void waiter_reader_fini(struct waiter_reader *reader);

/* Reads them now, and adds them to the walk that began at `user`, which needs no dump. */
void waiter_reader_add_frames(struct waiter_reader *reader, struct interleaver *interleaver,
			      const struct runtime_process *process, uint32_t pid, uint32_t tid,
			      const struct user_state *user, struct walk *walk);

/* For a walk from the start of a wait: cuts it if it lacks the language's frames. */
void waiter_mark_unread(struct interleaver *interleaver, const struct runtime_process *process,
			const struct user_state *user, struct walk *walk);
