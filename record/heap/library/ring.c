/* The process's ring, and the lock that its writers share. */
#include "base/macros.h"
#include "record/heap/library/heap.h"

#include <dlfcn.h>
#include <linux/futex.h>
#include <sys/mman.h>

enum {
	WIPE_ON_FORK = 18, /* MADV_WIPEONFORK, since Linux 4.14 */
	SIGNAL_SET_SIZE = _NSIG / 8,
	WAIT_STEP_MS = 100,
	WAIT_STEP_LIMIT = 100, /* with no progress */
#ifdef SYS_mmap2
	MAP_OFFSET_UNIT = 4096,
#else
	MAP_OFFSET_UNIT = 1,
#endif
};

enum lock_state {
	UNLOCKED,
	LOCKED,
	CONTENDED,
};

/* Zero in a child, however it was made, so that no child inherits a lock that is taken. */
struct unshared {
	uint32_t lock;
	bool has_ring;
};

struct heap_directory *directory;

static struct heap_ring *ring;
static struct unshared *unshared;
static bool is_wiped_at_fork;
static uintptr_t block_count;
static bool may_be_held;
static uint32_t held_until; /* the head after the last section that waited */
static int (*read_clock)(clockid_t clock, struct kernel_time *time);

static void *map_shared(long fd, uint64_t offset, size_t size)
{
	const long base = kernel_call(SYS_mmap, NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd,
				      offset / MAP_OFFSET_UNIT);

	if (is_mapping_error(base))
		return NULL;
	kernel_call(SYS_madvise, base, size, MADV_DONTDUMP);
	return (void *)base;
}

static enum heap_stop take_ring(long fd)
{
	if (fd < 0 || !process_has_recorders_pids())
		return HEAP_STOP_ISOLATED;
	for (uint32_t index = 0; index < HEAP_RING_COUNT; index++) {
		uint32_t nobody = 0;

		if (!__atomic_compare_exchange_n(&directory->owners[index], &nobody, process.pid,
						 false, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
			continue;
		ring = map_shared(fd, heap_ring_offset(index), sizeof *ring);
		__atomic_store_n(&directory->serials[index],
				 __atomic_add_fetch(&directory->serial, 1, __ATOMIC_RELAXED),
				 __ATOMIC_RELEASE);
		return ring ? HEAP_STOP_NONE : HEAP_STOP_NO_MEMORY;
	}
	return HEAP_STOP_NO_RING;
}

/* Leaves the process active, or not. */
static void attach(void)
{
	const long fd = process_open_pool();

	process.pid = (uint32_t)kernel_call(SYS_getpid);
	if (ring)
		kernel_call(SYS_munmap, ring, sizeof *ring);
	ring = NULL;
	may_be_held = false;
	blocks_clear();
	if (!directory && fd >= 0)
		directory = map_shared(fd, 0, sizeof *directory);
	if (directory && directory->state != HEAP_CLOSED) {
		const enum heap_stop stop = take_ring(fd);

		__atomic_or_fetch(&directory->stops, 1U << stop, __ATOMIC_RELAXED);
	}
	if (fd >= 0)
		kernel_call(SYS_close, fd);
	unshared->has_ring = process.is_active = ring;
}

bool ring_open(void)
{
	const long page = kernel_call(SYS_mmap, NULL, sizeof *unshared, PROT_READ | PROT_WRITE,
				      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (is_mapping_error(page))
		return false;
	unshared = (struct unshared *)page;
	is_wiped_at_fork = kernel_call(SYS_madvise, page, sizeof *unshared, WIPE_ON_FORK) == 0;
	/* Under this name it takes a long for the seconds, in every C library. */
	read_clock = allocator_look_up("clock_gettime");
	attach();
	return process.is_active;
}

void ring_restart_after_fork(void)
{
	struct section section;

	self.random = self.left = 0;
	if (!process.is_active)
		return;
	*unshared = (struct unshared){ 0 };
	process.pid = (uint32_t)kernel_call(SYS_getpid);
	/* Now, since the child may be about to lose the right to. */
	if (section_enter(&section))
		section_leave(&section);
}

void ring_doubt_allocator(bool is_doubted)
{
	static bool was_doubted;

	if (__atomic_load_n(&was_doubted, __ATOMIC_RELAXED) == is_doubted || !unshared->has_ring)
		return;
	__atomic_store_n(&was_doubted, is_doubted, __ATOMIC_RELAXED);
	ring->has_own_allocator = is_doubted;
}

void ring_stop(enum heap_stop reason)
{
	if (__atomic_exchange_n(&process.is_active, false, __ATOMIC_SEQ_CST) && unshared->has_ring)
		__atomic_store_n(&ring->stop, reason, __ATOMIC_SEQ_CST);
}

static void wake_recorder(void)
{
	if (!__atomic_exchange_n(&directory->wakes, 1, __ATOMIC_SEQ_CST))
		kernel_call(SYS_futex, &directory->wakes, FUTEX_WAKE, 1);
}

/* Steps are counted, and not time, so that a job that is stopped and resumed carries on. */
static bool await_tail(uint32_t wanted)
{
	const struct kernel_time step = { .nanoseconds = WAIT_STEP_MS * NS_PER_MS };

	for (unsigned steps = 0; __atomic_load_n(&process.is_active, __ATOMIC_RELAXED);) {
		const uint32_t tail = __atomic_load_n(&ring->tail, __ATOMIC_ACQUIRE);

		if ((int32_t)(tail - wanted) >= 0)
			return true;
		if (__atomic_load_n(&directory->state, __ATOMIC_RELAXED) == HEAP_CLOSED ||
		    (steps && kernel_call(SYS_kill, directory->recorder_pid, 0) == -ESRCH)) {
			ring_stop(HEAP_STOP_NONE);
		} else if (steps == WAIT_STEP_LIMIT) {
			ring_stop(HEAP_STOP_UNREAD);
		} else {
			__atomic_store_n(&ring->has_waiters, true, __ATOMIC_SEQ_CST);
			wake_recorder();
			kernel_call(SYS_futex, &ring->tail, FUTEX_WAIT, tail, &step);
			steps = __atomic_load_n(&ring->tail, __ATOMIC_RELAXED) == tail ? steps + 1
										       : 0;
		}
	}
	return false;
}

static void lock(void)
{
	uint32_t expected = UNLOCKED;

	if (__atomic_compare_exchange_n(&unshared->lock, &expected, LOCKED, false, __ATOMIC_ACQUIRE,
					__ATOMIC_RELAXED))
		return;
	while (__atomic_exchange_n(&unshared->lock, CONTENDED, __ATOMIC_ACQUIRE) != UNLOCKED)
		kernel_call(SYS_futex, &unshared->lock, FUTEX_WAIT_PRIVATE, CONTENDED, NULL);
}

bool section_enter(struct section *section)
{
	static const uint32_t all[] = { UINT32_MAX, UINT32_MAX, UINT32_MAX, UINT32_MAX };
	struct kernel_time now = { 0 };

	if (!process_enter())
		return false;
	if (!is_wiped_at_fork && (uint32_t)kernel_call(SYS_getpid) != process.pid) {
		process_leave();
		return false;
	}

	/* Another preloaded library may have taken the clock, and may allocate in it. */
	const struct heap_thread before = { .left = self.left, .is_inside = self.is_inside };

	self.left = 0;
	self.is_inside = true;
	read_clock(CLOCK_MONOTONIC, &now);
	self.left = before.left;
	self.is_inside = before.is_inside;
	section->time = (uint64_t)now.seconds * NS_PER_SECOND + (uint64_t)now.nanoseconds;
	section->is_held = false;
	kernel_call(SYS_rt_sigprocmask, SIG_BLOCK, all, section->mask, SIGNAL_SET_SIZE);
	lock();
	if (!unshared->has_ring && process.is_active)
		attach();
	if (__atomic_load_n(&process.is_active, __ATOMIC_RELAXED))
		return true;
	section_leave(section);
	return false;
}

void section_leave(struct section *section)
{
	const uint32_t head = section->is_held ? ring->head : 0;

	if (section->is_held) {
		may_be_held = true;
		held_until = head;
	}
	if (__atomic_exchange_n(&unshared->lock, UNLOCKED, __ATOMIC_RELEASE) == CONTENDED)
		kernel_call(SYS_futex, &unshared->lock, FUTEX_WAKE_PRIVATE, 1);
	if (section->is_held)
		await_tail(head);
	kernel_call(SYS_rt_sigprocmask, SIG_SETMASK, section->mask, NULL, SIGNAL_SET_SIZE);
	process_leave();
}

static struct heap_record *record_at_head(void)
{
	return (struct heap_record *)(ring->bytes + ring->head % HEAP_RING_SIZE);
}

static void advance(uint32_t size)
{
	const uint32_t used = ring->head - __atomic_load_n(&ring->tail, __ATOMIC_RELAXED);

	__atomic_store_n(&ring->head, ring->head + size, __ATOMIC_RELEASE);
	if (used < HEAP_RING_SIZE / 2 && used + size >= HEAP_RING_SIZE / 2)
		wake_recorder();
}

struct heap_record *ring_reserve(size_t size)
{
	const uint32_t rest = HEAP_RING_SIZE - ring->head % HEAP_RING_SIZE;
	const uint32_t padding = size > rest ? rest : 0;

	if (!await_tail(ring->head + padding + (uint32_t)size - HEAP_RING_SIZE))
		return NULL;
	if (padding) {
		record_at_head()->size = padding;
		record_at_head()->kind = HEAP_RECORD_PADDING;
		advance(padding);
	}
	return record_at_head();
}

void ring_commit(const struct section *section, struct heap_record *record, size_t size)
{
	record->size = (uint32_t)(size + 7) / 8 * 8;
	record->time = section->time;
	advance(record->size);
}

void ring_send(const struct section *section, const struct heap_record *record, size_t size)
{
	struct heap_record *room = ring_reserve(size);

	if (room)
		ring_commit(section, memcpy(room, record, size), size);
}

uintptr_t ring_number_block(void)
{
	return ++block_count ?: ++block_count;
}

bool ring_is_unheld(void)
{
	return __atomic_load_n(&ring->is_unheld, __ATOMIC_RELAXED);
}

const struct heap_watch *ring_watch(void)
{
	may_be_held =
		may_be_held &&
		held_until - __atomic_load_n(&ring->tail, __ATOMIC_ACQUIRE) - 1 < HEAP_RING_SIZE;
	return may_be_held ? NULL : &ring->watch;
}

void ring_drain(void)
{
	struct section section;

	if (!section_enter(&section))
		return;
	section.is_held = true;
	section_leave(&section);
}
