/* Chooses the allocations, and sends their stacks. */
#include "base/macros.h"
#include "record/heap/library/heap.h"

#include <sys/prctl.h>
#include <sys/uio.h>

#define NEVER_SAMPLED (SIZE_MAX / 2)

enum {
	FRACTION_BITS = 24,
	LN_2 = 11629080, /* with that many bits of fraction */
	SMALLEST_PAGE = 4096,
	THREAD_STACK_LIMIT = 1024 * 1024 * 1024,
	OTHER_STACK_DUMP_SIZE = 64 * 1024,
};

__thread struct heap_thread self;

/* SplitMix64. */
static uint32_t draw_bits(void)
{
	if (!self.random && process_enter()) {
		struct kernel_time now = { 0 };

		kernel_call(SYS_clock_gettime, CLOCK_MONOTONIC, &now);
		self.random = (uint64_t)kernel_call(SYS_gettid) << 32 | (uint32_t)now.nanoseconds;
		process_leave();
	}

	uint64_t bits = self.random += UINT64_C(0x9e3779b97f4a7c15);

	bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
	bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
	return (uint32_t)(bits >> 32);
}

/*
 * An exponential gap gives each byte the same chance, whatever the pattern of sizes. It is found
 * with integers, which leave the program's floating-point flags alone.
 */
static size_t draw_gap(void)
{
	const uint32_t uniform = draw_bits() | 1;
	const int zeros = __builtin_clz(uniform);
	uint64_t mantissa = uniform << zeros, fraction = 0;

	/* Each squaring gives one more bit of the logarithm. */
	for (int i = 0; i < FRACTION_BITS; i++) {
		mantissa = mantissa * mantissa >> 31;
		fraction = fraction << 1 | mantissa >> 32;
		mantissa >>= mantissa >> 32;
	}

	const uint64_t minus_log2 = ((uint64_t)(zeros + 1) << FRACTION_BITS) - fraction;
	const uint64_t gap =
		(minus_log2 * LN_2 >> FRACTION_BITS) * directory->interval >> FRACTION_BITS;

	return (size_t)MIN(gap + 1, (uint64_t)NEVER_SAMPLED);
}

/* The kernel reads the set before it finds the request invalid. */
static bool is_readable(uintptr_t page)
{
	return kernel_call(SYS_rt_sigprocmask, -1, page, NULL, _NSIG / 8) == -EINVAL;
}

/* 0 on another stack than the thread's own, from which some page on the way cannot be read. */
static size_t measure_stack(uintptr_t sp)
{
	/* Both C libraries put a new thread's variables just above its stack. */
	if (!self.stack_top)
		self.stack_top = (uintptr_t)&self;
	if (!self.stack_low)
		self.stack_low = self.stack_top;
	if (self.stack_top - sp >= THREAD_STACK_LIMIT || sp < self.stack_floor)
		return 0;

	const uintptr_t first = sp & -(uintptr_t)SMALLEST_PAGE;

	for (uintptr_t page = first + SMALLEST_PAGE; page < self.stack_low; page += SMALLEST_PAGE)
		if (!is_readable(page)) {
			self.stack_floor = page;
			return 0;
		}
	self.stack_low = MIN(self.stack_low, first);
	return self.stack_top - sp;
}

static size_t copy_stack(void *into, uintptr_t sp, size_t size, bool is_own)
{
	if (!is_own) {
		const struct iovec here = { into, size }, there = { (void *)sp, size };
		const long got =
			kernel_call(SYS_process_vm_readv, self.tid, &here, 1, &there, 1, 0);

		if (got > 0)
			return (size_t)got;
		size = SMALLEST_PAGE - sp % SMALLEST_PAGE;
	}
	memcpy(into, (const void *)sp, size);
	return size;
}

static void identify_thread(uint64_t now)
{
	if (self.pid != process.pid) {
		self.pid = process.pid;
		self.tid = (uint32_t)kernel_call(SYS_gettid);
		self.named_at = 0;
	}
	if (now - self.named_at > 100 * NS_PER_US) {
		self.named_at = now;
		kernel_call(SYS_prctl, PR_GET_NAME, self.comm);
	}
}

/* Whether an interpreter's frames would be read as they last were. */
static bool is_unchanged(uintptr_t sp)
{
	static struct iovec pieces[HEAP_WATCH_PIECE_LIMIT];
	static uint64_t words[HEAP_WATCH_SIZE / sizeof(uint64_t)];
	const struct heap_watch *watch = ring_watch();
	const size_t count = watch ? watch->piece_count : 0;
	struct iovec here = { .iov_base = words };

	if (!count || count > ARRAY_COUNT(pieces) || watch->tid != self.tid ||
	    (watch->sp && watch->sp != sp))
		return false;
	for (size_t i = 0; i < count; i++) {
		pieces[i] = (struct iovec){ .iov_base = (void *)(uintptr_t)watch->pieces[i].start,
					    .iov_len = (size_t)watch->pieces[i].length };
		here.iov_len += pieces[i].iov_len;
	}
	/* The kernel pins each piece of the remote side, so the many are given as the local one. */
	if (here.iov_len > sizeof words || kernel_call(SYS_process_vm_writev, self.tid, pieces,
						       count, &here, 1, 0) != (long)here.iov_len)
		return false;
	for (size_t i = 0; i < here.iov_len / sizeof *words; i++)
		if ((words[i] ^ watch->words[i]) & watch->masks[i])
			return false;
	return true;
}

__attribute__((noinline)) static void send_from(struct section *section, struct heap_call *call)
{
	const uintptr_t sp = (uintptr_t)call->sp ?: (uintptr_t)__builtin_dwarf_cfa();
	const size_t depth = measure_stack(sp);
	const size_t size = depth ? MIN(depth, (size_t)HEAP_DUMP_LIMIT) : OTHER_STACK_DUMP_SIZE;
	struct heap_call *room = (struct heap_call *)ring_reserve(sizeof *call + size);

	if (!room)
		return;
	identify_thread(section->time);
	memcpy(call->comm, self.comm, sizeof call->comm);
	call->tid = self.tid;
	call->pc = (uintptr_t)__builtin_return_address(0);
	call->sp = sp;
	call->depth = (uint32_t)depth;
	call->dump_size = (uint32_t)copy_stack(room + 1, sp, size, depth);
	call->is_unchanged = !ring_is_unheld() && is_unchanged(sp);
	call->is_held = section->is_held =
		!(ring_is_unheld() || call->is_unchanged) || depth > size ||
		__atomic_load_n(&process.changing_count, __ATOMIC_SEQ_CST);
	*room = *call;
	ring_commit(section, &room->record, sizeof *call + call->dump_size);
}

/* It saves every register that a caller may need, so a walk can start from its sp and pc alone. */
__attribute__((noinline)) void sample_send(struct section *section, struct heap_call *call)
{
	__builtin_unwind_init();
#ifdef HOST_COPY_SP
	uintptr_t sp;

	__asm__ volatile(HOST_COPY_SP : "=r"(sp));
	call->sp = sp;
#endif
	send_from(section, call);
	__asm__ volatile("" ::: "memory"); /* no tail call */
}

static void send_allocation(void *block, size_t size)
{
	struct section section;

	if (!section_enter(&section))
		return;

	/* Its release may have gone past us, through a call of the allocator's own. */
	const struct heap_record missed = { .kind = HEAP_RECORD_FREE, .block = blocks_take(block) };
	const uintptr_t number = ring_number_block();

	if (missed.block)
		ring_send(&section, &missed, sizeof missed);
	if (blocks_add(block, number))
		sample_send(&section, &(struct heap_call){ .record = { .kind = HEAP_RECORD_ALLOCATE,
								       .block = number },
							   .range.length = size });
	else
		ring_stop(HEAP_STOP_NO_MEMORY);
	section_leave(&section);
}

void *sample_allocation(void *block, size_t size, size_t left)
{
	if (!__atomic_load_n(&process.is_active, __ATOMIC_RELAXED)) {
		self.left = directory ? NEVER_SAMPLED : 0;
		return block;
	}

	const bool is_exact = directory->interval == 1;

	ring_doubt_allocator(false);
	if (!left && !is_exact)
		left = draw_gap();
	if (!block || size < left) {
		self.left = block ? left - size : left;
		return block;
	}
	if (heap_is_sampling())
		send_allocation(block, size);
	self.left = is_exact ? 0 : draw_gap();
	return block;
}
