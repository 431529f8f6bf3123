/*
 * Reads the language's frames of threads that are held. It belongs to one thread of the recorder,
 * and remembers what makes the next read of a thread quick. All zero is ready for use.
 */
#pragma once

#include "runtime/runtime.h"

enum {
	READER_THREAD_COUNT = 64
};

struct known_thread {
	uint32_t tid;
	struct runtime_instance instance;
	struct runtime_memo memo;
	block_list blocks;
};

struct runtime_reader {
	struct snapshot memory;
	struct known_thread threads[READER_THREAD_COUNT]; /* by tid */
};

void runtime_reader_fini(struct runtime_reader *reader);

/* Replaces the capture. The caller must prove that the thread did not run meanwhile. */
void runtime_reader_read(struct runtime_reader *reader, memory_fetcher *fetch,
			 const struct runtime_instance *instance, const struct held_thread *thread,
			 struct runtime_capture *capture);
