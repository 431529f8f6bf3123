/* Anonymous memory that the program maps itself. All of it is sent, and cgrec keeps the ranges. */
#include "base/macros.h"
#include "record/heap/library/heap.h"

#include <sys/mman.h>

#undef mmap64 /* a macro in musl */

enum {
	REMAP_KEEPS_OLD = 4 /* MREMAP_DONTUNMAP, since Linux 5.7 */
};

/* The offset takes one word, two, or two and padding. */
typedef void *map_function(void *start, size_t length, int protection, int flags, int fd, long a,
			   long b, long c);

static struct {
	map_function *mmap, *mmap64;
	int (*munmap)(void *start, size_t length);
	int (*mprotect)(void *start, size_t length, int protection);
	void *(*mremap)(void *start, size_t old_length, size_t length, int flags, ...);
} next;

static bool has_mappings, has_reservations;

void mappings_find(void)
{
	if (LIKELY(next.mremap))
		return;
	allocator_find();
	next.mmap = allocator_look_up("mmap");
	next.mmap64 = allocator_look_up("mmap64") ?: (void *)next.mmap;
	next.munmap = allocator_look_up("munmap");
	next.mprotect = allocator_look_up("mprotect");
	next.mremap = allocator_look_up("mremap");
}

/* What an allocator maps is counted when it hands it out. */
static bool is_programs(const void *caller)
{
	return process.is_active && !self.is_inside && !allocator_holds(caller);
}

static struct heap_call describe(enum heap_record_kind kind, const void *start, size_t length)
{
	return (struct heap_call){ .record.kind = kind, .range = { (uintptr_t)start, length } };
}

static void send_inside(struct section *section, struct heap_call *call)
{
	if (call->record.kind < HEAP_RECORD_ALLOCATE) {
		ring_send(section, &call->record, sizeof *call);
	} else {
		call->record.block = ring_number_block();
		sample_send(section, call);
	}
}

static void send_range(enum heap_record_kind kind, const void *start, size_t length)
{
	struct heap_call call = describe(kind, start, length);
	struct section section;

	if (!section_enter(&section))
		return;
	send_inside(&section, &call);
	section_leave(&section);
}

static void *after_map(void *start, size_t length, int protection, int flags, const void *caller)
{
	if (start == MAP_FAILED || !is_programs(caller))
		return start;
	if (flags & MAP_ANONYMOUS && protection == PROT_NONE) {
		has_mappings = has_reservations = true;
		send_range(HEAP_RECORD_RESERVE, start, length);
	} else if (flags & MAP_ANONYMOUS && heap_is_sampling()) {
		has_mappings = true;
		send_range(HEAP_RECORD_MAP, start, length);
	} else if (flags & MAP_FIXED && has_mappings) {
		send_range(HEAP_RECORD_UNMAP, start, length);
	}
	return start;
}

#define DEFINE_MAP(name)                                                                           \
	map_function any_##name __asm__(#name);                                                    \
	EXPORTED void *any_##name(void *start, size_t length, int protection, int flags, int fd,   \
				  long a, long b, long c)                                          \
	{                                                                                          \
		mappings_find();                                                                   \
		return after_map(next.name(start, length, protection, flags, fd, a, b, c), length, \
				 protection, flags, __builtin_return_address(0));                  \
	}

DEFINE_MAP(mmap)
DEFINE_MAP(mmap64)

/* It is told first, since another thread may get the range at once. */
EXPORTED int munmap(void *start, size_t length)
{
	mappings_find();
	if (has_mappings && is_programs(__builtin_return_address(0)))
		send_range(HEAP_RECORD_UNMAP, start, length);
	return next.munmap(start, length);
}

EXPORTED int mprotect(void *start, size_t length, int protection)
{
	mappings_find();

	const int result = next.mprotect(start, length, protection);

	if (result == 0 && has_reservations && protection != PROT_NONE &&
	    is_programs(__builtin_return_address(0)) && heap_is_sampling())
		send_range(HEAP_RECORD_COMMIT, start, length);
	return result;
}

void *remap(void *old, size_t old_length, size_t length, int flags, void *target) __asm__("mremap");

/* It may fail, so it cannot be told first; the section keeps others from telling of the range. */
EXPORTED void *remap(void *old, size_t old_length, size_t length, int flags, void *target)
{
	struct section section;

	mappings_find();
	if (!has_mappings || flags & REMAP_KEEPS_OLD || !is_programs(__builtin_return_address(0)) ||
	    !section_enter(&section))
		return next.mremap(old, old_length, length, flags, target);

	void *start = next.mremap(old, old_length, length, flags, target);
	struct heap_call call = describe(HEAP_RECORD_REMAP, start, length);

	call.old = (struct heap_range){ (uintptr_t)old, old_length };
	if (start != MAP_FAILED)
		send_inside(&section, &call);
	section_leave(&section);
	return start;
}
