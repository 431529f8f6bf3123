/* malloc and its relatives. */
#include "base/macros.h"
#include "record/heap/library/heap.h"

#include <dlfcn.h>
#include <link.h>
#include <malloc.h>
#include <stdlib.h>

static void free_at_first(void *block)
{
	if (block && allocator_find())
		allocator.free(block);
}

struct allocator allocator = { .free = free_at_first };

static bool is_found, is_looking;

void *allocator_look_up(const char *name)
{
	const size_t left = self.left;

	self.left = 0;
	is_looking = true;

	void *function = symbol_has_next(name) ? find_symbol(RTLD_NEXT, name) : NULL;

	is_looking = false;
	self.left = left;
	return function;
}

static int find_code(struct dl_phdr_info *object, size_t size, void *unused)
{
	(void)size, (void)unused;
	for (size_t i = 0; i < object->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &object->dlpi_phdr[i];

		allocator.start = object->dlpi_addr + segment->p_vaddr;
		allocator.size = segment->p_type == PT_LOAD ? segment->p_memsz : 0;
		if (allocator_holds(allocator.malloc))
			return true;
	}
	allocator.size = 0;
	return false;
}

bool allocator_find(void)
{
	if (LIKELY(is_found) || is_looking)
		return !is_looking;
	allocator.malloc = allocator_look_up("malloc");
	allocator.free = allocator_look_up("free");
	allocator.calloc = allocator_look_up("calloc");
	allocator.realloc = allocator_look_up("realloc");
	allocator.memalign = allocator_look_up("memalign");
	allocator.aligned_alloc = allocator_look_up("aligned_alloc");
	allocator.posix_memalign = allocator_look_up("posix_memalign");
	allocator.valloc = allocator_look_up("valloc");
	allocator.pvalloc = allocator_look_up("pvalloc");
	dl_iterate_phdr(find_code, NULL);
	return is_found = true;
}

/* An allocator may build one function on another, and only the outer call counts. */
struct call {
	size_t left;
	bool is_nested;
};

static inline struct call begin_call(void)
{
	const struct call call = { .left = self.left, .is_nested = self.is_inside };

	self.left = 0;
	self.is_inside = true;
	return call;
}

static inline void *end_call(struct call call, void *block, size_t size)
{
	if (UNLIKELY(call.is_nested))
		return block;
	self.is_inside = false;
	if (UNLIKELY(size >= call.left))
		return sample_allocation(block, size, call.left);
	self.left = call.left - size;
	return block;
}

#define COUNT(size, function, ...)                                                                 \
	({                                                                                         \
		const struct call call_ = begin_call();                                            \
                                                                                                   \
		end_call(call_, is_ready() ? allocator.function(__VA_ARGS__) : NULL, size);        \
	})

static inline bool is_ready(void)
{
	return LIKELY(is_found && !is_looking) || allocator_find();
}

__attribute__((noinline)) static void *malloc_slowly(size_t size)
{
	return COUNT(size, malloc, size);
}

void *counted_malloc(size_t size)
{
	if (UNLIKELY(size >= self.left))
		return malloc_slowly(size);
	self.left -= size;
	return allocator.malloc(size);
}

/* Returns the block's number, or 0. */
static uintptr_t take_block(const void *block, bool tells)
{
	struct section section;

	if (!block || !process.is_active || !blocks_likely_have(block) || !section_enter(&section))
		return 0;

	const struct heap_record record = { .kind = HEAP_RECORD_FREE, .block = blocks_take(block) };

	if (record.block && tells)
		ring_send(&section, &record, sizeof record);
	section_leave(&section);
	return (uintptr_t)record.block;
}

__attribute__((noinline)) static void free_slowly(void *block)
{
	take_block(block, true);
	allocator.free(block);
}

void counted_free(void *block)
{
	if (UNLIKELY(blocks_may_have(block)))
		free_slowly(block);
	else
		allocator.free(block);
}

void *counted_memalign(size_t alignment, size_t size)
{
	return COUNT(size, memalign, alignment, size);
}

EXPORTED void *malloc(size_t size) __attribute__((alias("counted_malloc")));
EXPORTED void free(void *block) __attribute__((alias("counted_free")));
EXPORTED void *memalign(size_t alignment, size_t size) __attribute__((alias("counted_memalign")));

/* If the product overflows, the call fails and nothing is counted. */
EXPORTED void *calloc(size_t count, size_t size)
{
	return COUNT(count * size, calloc, count, size);
}

static void settle_block(const void *block, uintptr_t number, bool is_kept)
{
	const struct heap_record record = { .kind = HEAP_RECORD_FREE, .block = number };
	struct section section;

	if (!section_enter(&section))
		return;
	if (!is_kept)
		ring_send(&section, &record, sizeof record);
	else if (!blocks_add(block, number))
		ring_stop(HEAP_STOP_NO_MEMORY);
	section_leave(&section);
}

/* The block leaves the table first, since another thread may get its address at once. */
EXPORTED void *realloc(void *block, size_t size)
{
	const uintptr_t number = UNLIKELY(blocks_may_have(block)) ? take_block(block, false) : 0;
	const struct call call = begin_call();
	void *moved = is_ready() ? allocator.realloc(block, size) : NULL;

	if (UNLIKELY(number))
		settle_block(block, number, !moved && size);
	return end_call(call, moved, size);
}

EXPORTED void *aligned_alloc(size_t alignment, size_t size)
{
	return COUNT(size, aligned_alloc, alignment, size);
}

EXPORTED int posix_memalign(void **block, size_t alignment, size_t size)
{
	const struct call call = begin_call();
	const int code = is_ready() ? allocator.posix_memalign(block, alignment, size) : ENOMEM;

	end_call(call, code ? NULL : *block, size);
	return code;
}

EXPORTED void *valloc(size_t size)
{
	return COUNT(size, valloc, size);
}

void *pvalloc(size_t size); /* NOLINT: only glibc declares it */

EXPORTED void *pvalloc(size_t size)
{
	return is_ready() && allocator.pvalloc ? COUNT(size, pvalloc, size) : NULL;
}
