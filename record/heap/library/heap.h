/*
 * The library that samples a program's allocations. Each thread counts down a random number of
 * bytes, and the allocation that passes zero is sent to cgrec with a copy of the stack. A table of
 * those blocks tells which releases to send.
 *
 * Like the sampler's library, with which it shares its start and its handling of exec, it is linked
 * against no C library and leaves errno alone.
 */
#pragma once

#include "record/heap/rings.h"
#include "record/preload/library/library.h"

#define POINTER_BITS (8 * __SIZEOF_POINTER__)

#pragma GCC visibility push(hidden)

struct heap_thread {
	/* An allocation of this size or more is sampled. 0 until drawn, and while `is_inside`. */
	size_t left;
	bool is_inside; /* a call that is being counted, so its own calls are not */
	uint64_t random;
	uintptr_t stack_top;
	uintptr_t stack_low;   /* from here to the top is known to be readable */
	uintptr_t stack_floor; /* and below this is another stack */
	uint32_t pid;	       /* in which the next three were read */
	uint32_t tid;
	uint64_t named_at;
	char comm[HEAP_COMM_SIZE];
};

extern __thread struct heap_thread self __attribute__((tls_model("initial-exec")));

/* The definitions that ours hide, and the code of the library that has that malloc. */
struct allocator {
	void *(*malloc)(size_t size);
	void (*free)(void *block);
	void *(*calloc)(size_t count, size_t size);
	void *(*realloc)(void *block, size_t size);
	void *(*memalign)(size_t alignment, size_t size);
	void *(*aligned_alloc)(size_t alignment, size_t size);
	int (*posix_memalign)(void **block, size_t alignment, size_t size);
	void *(*valloc)(size_t size);
	void *(*pvalloc)(size_t size);
	uintptr_t start, size;
};

extern struct allocator allocator;

/* Each finds its definitions. The first is false for a call that the search itself makes. */
bool allocator_find(void);
void operators_find(void);
void mappings_find(void);

/* The next definition, or NULL. An older dlsym allocates, and does without if that fails. */
void *allocator_look_up(const char *name);

/* Whether a library after ours defines it. */
bool symbol_has_next(const char *name);

/* Takes a symbol of ours out of all later look-ups. The first must have allowed that. */
bool symbols_set_writable(bool is_writable);
void symbol_withdraw(const char *name);

static inline bool allocator_holds(const void *code)
{
	return (uintptr_t)code - allocator.start < allocator.size;
}

/* Ours, whatever the program defines. */
void *counted_malloc(size_t size);
void *counted_memalign(size_t alignment, size_t size);
void counted_free(void *block);

/* For an allocation that `left` did not cover. Sets `self.left`. `block` may be NULL. */
void *sample_allocation(void *block, size_t size, size_t left);

/* Inside a section. Fills the rest of `call`, and sends it with the stack. */
struct section;
void sample_send(struct section *section, struct heap_call *call);

/* The sampled blocks that are live: open addressing, with linear probing. */
struct block_slot {
	uintptr_t address; /* or 0 */
	uintptr_t number;
};

/* The slots' address, with the shift that makes a hash an index in its low bits. */
extern uintptr_t block_table;

enum {
	BLOCK_SHIFT_MASK = 63
};

static inline struct block_slot *block_home(uintptr_t table, uintptr_t address)
{
	const uintptr_t golden = (uintptr_t)(UINT64_C(0x9e3779b97f4a7c15) >> (64 - POINTER_BITS));

	return (struct block_slot *)(table & ~(uintptr_t)BLOCK_SHIFT_MASK) +
	       (address * golden >> (table & BLOCK_SHIFT_MASK));
}

/* Needs no section: a block's home slot is never empty, whatever other threads do. */
static inline bool blocks_may_have(const void *block)
{
	const uintptr_t table = __atomic_load_n(&block_table, __ATOMIC_ACQUIRE);

	return __atomic_load_n(&block_home(table, (uintptr_t)block)->address, __ATOMIC_RELAXED);
}

/* Nor does this, which is seldom wrong. */
bool blocks_likely_have(const void *block);

/* Inside a section. The first is false if there is no memory; the second gives a number or 0. */
bool blocks_add(const void *block, uintptr_t number);
uintptr_t blocks_take(const void *block);
void blocks_clear(void);

/*
 * A section has the process's lock, with all signals blocked: no handler can interrupt it, jump out
 * of it, or park the thread for a garbage collector.
 */
struct section {
	uint32_t mask[32];
	uint64_t time;
	bool is_held; /* at its end, wait until cgrec has read all that was sent */
};

/* False, with nothing to leave, if the process is not recorded. */
bool section_enter(struct section *section);
void section_leave(struct section *section);

/* Inside a section. NULL if the recording has ended. */
struct heap_record *ring_reserve(size_t size);
void ring_commit(const struct section *section, struct heap_record *record, size_t size);
void ring_send(const struct section *section, const struct heap_record *record, size_t size);
uintptr_t ring_number_block(void);
bool ring_is_unheld(void);
/* NULL while cgrec may be writing it. */
const struct heap_watch *ring_watch(void);

/* Outside one. Waits until cgrec has read all, so that the code of its stacks may go. */
void ring_drain(void);

/* Maps the directory and takes a ring. */
bool ring_open(void);
void ring_restart_after_fork(void);
void ring_doubt_allocator(bool is_doubted);
void ring_stop(enum heap_stop reason);

extern struct heap_directory *directory; /* NULL until the library has started */

static inline bool heap_is_sampling(void)
{
	return __atomic_load_n(&directory->state, __ATOMIC_RELAXED) == HEAP_SAMPLING;
}

#pragma GCC visibility pop
