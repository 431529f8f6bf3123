/* cgrec's side of the rings. A recorded process can write anything there, at any time. */
#pragma once

#include "base/error.h"
#include "base/job.h"
#include "record/heap/rings.h"

struct heap_memory {
	int fd;
	struct heap_directory *directory;
	int wake_fd; /* readable once a writer wants its ring read */
	struct job waker;
	atomic_bool is_closing;
};

bool heap_memory_init(struct heap_memory *memory, uint32_t interval, struct error *error);
void heap_memory_fini(struct heap_memory *memory);
void heap_memory_set_state(struct heap_memory *memory, enum heap_state state);

struct heap_reader {
	struct heap_ring *ring;
	uint32_t index;
	uint32_t head; /* records up to here are read before the ring is looked at again */
	uint32_t tail;
	uint32_t given_back;	   /* the tail that the writer knows */
	struct heap_record record; /* a checked copy of the one at the tail; or its size is 0 */
};

bool heap_reader_init(struct heap_reader *reader, struct heap_memory *memory, uint32_t index);

/* Frees the ring for another process. */
void heap_reader_fini(struct heap_reader *reader, struct heap_memory *memory);

/* Takes in what has been written since the last look. */
void heap_reader_look(struct heap_reader *reader);

/* Moves on to the next record. With `wakes`, its writer goes on at once. */
void heap_reader_advance(struct heap_reader *reader, bool wakes);

/* `reader->record.size` bytes. */
static inline const uint8_t *heap_reader_bytes(const struct heap_reader *reader)
{
	return reader->ring->bytes + reader->tail % HEAP_RING_SIZE;
}
