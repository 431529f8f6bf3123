/*
 * The memory that cgrec shares with the heap's library: a directory, and then a ring for each
 * process, which maps no other's. A lost release would look like a leak, so a writer that finds
 * its ring full waits for cgrec.
 */
#pragma once

#include <stdint.h>

/* The library's build gives the same two as POOL_VARIABLE and POOL_NAME. */
#define HEAP_VARIABLE "CGPROF_HEAP_RINGS"
#define HEAP_MEMORY_NAME "cgprof-heap-1"

#define HEAP_TRUST_VARIABLE "CGPROF_ASSUME_NO_SECCOMP"

enum {
	HEAP_RING_COUNT = 2048,
	HEAP_RING_SIZE = 512 * 1024,
	HEAP_DUMP_LIMIT = 128 * 1024,
	HEAP_COMM_SIZE = 16,
	HEAP_WATCH_PIECE_LIMIT = 128,
	HEAP_WATCH_SIZE = 24 * 1024,
	HEAP_ALIGNMENT = 64 * 1024, /* the largest page */
};

enum heap_state {
	HEAP_PAUSED, /* releases are still told */
	HEAP_SAMPLING,
	HEAP_CLOSED,
};

/* Why a process is not recorded, or no longer. */
enum heap_stop {
	HEAP_STOP_NONE,
	HEAP_STOP_SECCOMP,
	HEAP_STOP_OBSTACLE, /* which a record has told of */
	HEAP_STOP_UNREAD,
	HEAP_STOP_NO_MEMORY,
	HEAP_STOP_OWN_ALLOCATOR, /* only its mappings are recorded */
	HEAP_STOP_NO_RING,
	HEAP_STOP_ISOLATED,
	HEAP_STOP_NOT_STARTED,
	HEAP_STOP_COUNT,
};

struct heap_directory {
	_Alignas(HEAP_ALIGNMENT) uint32_t interval; /* in bytes */
	uint32_t recorder_pid;
	uint32_t trusts_programs; /* to install no seccomp filter past the C library */
	uint32_t state;
	uint32_t wakes;	 /* a futex, which a writer sets to have cgrec read now */
	uint32_t stops;	 /* a bit for each enum heap_stop of a process with no ring */
	uint32_t serial; /* of the last ring that was taken */
	uint32_t owners[HEAP_RING_COUNT];  /* a pid, or 0 for a free ring */
	uint32_t serials[HEAP_RING_COUNT]; /* 0 until the owner has the ring */
};

struct heap_range {
	uint64_t start;
	uint64_t length;
};

/* What an interpreter's frames were last read from. cgrec writes it only while a thread is held. */
struct heap_watch {
	uint32_t tid;
	uint32_t piece_count; /* 0 if there is nothing to compare */
	uint64_t sp;	      /* or 0 for any */
	struct heap_range pieces[HEAP_WATCH_PIECE_LIMIT];
	uint64_t words[HEAP_WATCH_SIZE / sizeof(uint64_t)]; /* of the pieces, end to end */
	uint64_t masks[HEAP_WATCH_SIZE / sizeof(uint64_t)]; /* the bits that were read */
};

struct heap_ring {
	_Alignas(HEAP_ALIGNMENT) uint32_t head; /* it and `tail` count bytes for ever */
	uint32_t stop;
	uint32_t has_own_allocator;  /* as far as it has run */
	_Alignas(128) uint32_t tail; /* a futex */
	uint32_t has_waiters;
	uint32_t is_unheld; /* else a sampled thread waits until cgrec has read its stack */
	struct heap_watch watch;
	_Alignas(128) uint8_t bytes[HEAP_RING_SIZE];
};

enum heap_record_kind {
	HEAP_RECORD_PADDING, /* to the ring's end; it may have only `size` and `kind` */
	HEAP_RECORD_FREE,
	HEAP_RECORD_CODE_GONE, /* after dlclose */
	HEAP_RECORD_EXIT,
	HEAP_RECORD_REFUSAL, /* `block` is an enum obstacle; a program's name follows */
	/* These are the start of a struct heap_call. */
	HEAP_RECORD_RESERVE, /* anonymous memory that cannot be used yet */
	HEAP_RECORD_UNMAP,
	/* And a stack follows these. */
	HEAP_RECORD_ALLOCATE,
	HEAP_RECORD_MAP,
	HEAP_RECORD_REMAP,
	HEAP_RECORD_COMMIT, /* mprotect made a range usable */
};

struct heap_record {
	uint32_t size; /* a multiple of 8 */
	uint32_t kind;
	uint64_t time;
	uint64_t block; /* a number, never an address */
};

struct heap_call {
	struct heap_record record;
	struct heap_range range; /* an allocation has only its length */
	struct heap_range old;	 /* before mremap */
	uint64_t pc;		 /* a return address in the library */
	uint64_t sp;
	uint32_t depth; /* of the stack, or 0 if that is not known */
	uint16_t is_held;
	uint16_t is_unchanged; /* by the watch */
	uint32_t tid;
	uint32_t dump_size;
	char comm[HEAP_COMM_SIZE];
};

static inline uint64_t heap_ring_offset(uint32_t index)
{
	return sizeof(struct heap_directory) + (uint64_t)index * sizeof(struct heap_ring);
}
