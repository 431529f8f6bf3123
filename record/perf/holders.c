#include "record/perf/holders.h"

#include "base/clock.h"
#include "base/file.h"
#include "record/system/machine.h"
#include "record/system/priority.h"
#include "record/system/procfs.h"
#include "runtime/processes.h"
#include "runtime/reader.h"
#include "unwind/walk/live.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/utsname.h>
#include <unistd.h>

#define OWN_SCHEDULING "/proc/thread-self/schedstat"
/*
 * A wake-up that preempts at once adds exactly 0 to the time waited for a CPU, since the scheduler
 * does not read its clock again. With lazy preemption it does, and adds the rest of the interrupt.
 */
#define LAZY_WAIT_NS (10 * NS_PER_US)
/* A holder that starts later than this first looks whether its work would be in vain. */
#define LATE_NS (100 * NS_PER_US)
/* How long the main thread waits for a holder that is still at work on a sample. */
#define PATIENCE_NS (2 * NS_PER_MS)

enum {
	SLOT_COUNT = 1024,
	SLOT_BYTES_LIMIT = 32 * 1024 * 1024, /* for all the slots of one holder */
	THREAD_STACK_SIZE = 256 * 1024,
	HEAD_SIZE = 4096, /* of a sample, before its dump */
	CHECKED_SIZE = 256,
	/* A rule reads several words near each other, so the copy begins inside the dump. */
	OVERLAP_SIZE = 4096,
	/* A thread is held for at most this part of the time. */
	DUTY_DIVISOR = 3,
	LAZY_EVIDENCE = 8,
};

struct slot {
	bool is_full; /* atomic; the main thread owns a full slot, and the holder any other */
	uint64_t time;
	uint64_t address;
	struct buffer bytes;
	struct runtime_capture capture;
};

/* As /proc gives it for one thread. */
struct scheduling {
	uint64_t waited_ns; /* for a CPU */
	uint64_t turns;	    /* on one */
};

struct holder {
	const struct holders *all;
	pthread_t thread;
	bool has_thread;
	struct ring ring; /* a view whose `tail` is the holder's own place; it consumes nothing */
	uint32_t done_us; /* atomic: the low bits of a time before which every sample is dealt with
			   */
	uint64_t resting_until;
	int lazy_lead;	     /* how many more wake-ups came almost at once than at once */
	uint32_t status_tid; /* whose "stat" is open, since opening costs more than reading; or 0 */
	int status_fd;
	struct runtime_reader reader;
	size_t slot_bytes;
	size_t used_slots; /* atomic: the rest have never been full */
	struct slot slots[SLOT_COUNT];
};

struct holders {
	const struct perf_decoder *decoder;
	const struct deep_stacks *stacks;
	struct runtime_processes *runtimes; /* or NULL */
	int end_fd;
	size_t count;
	struct holder each[];
};

/* The newest sample in a ring. */
struct newest {
	struct perf_dump dump;
	uint64_t filled;
	uint8_t innermost[CHECKED_SIZE];
	struct task_status status; /* of its thread, once the stack is copied */
};

static struct scheduling read_scheduling(int fd)
{
	char text[80], *at;
	const ssize_t size = pread(fd, text, sizeof text - 1, 0);
	struct scheduling scheduling;

	text[MAX(size, 0)] = '\0';
	strtoull(text, &at, 10);
	scheduling.waited_ns = strtoull(at, &at, 10);
	scheduling.turns = strtoull(at, &at, 10);
	return scheduling;
}

bool holders_are_possible(void)
{
	CLEANUP(file_closep) const int fd = open(OWN_SCHEDULING, O_RDONLY | O_CLOEXEC);
	const struct arch *kernel = machine_kernel_arch();
	struct utsname name;

	/* Real-time kernels wake from a thread, and 32-bit ones with one CPU at the next tick. */
	return read_scheduling(fd).turns && uname(&name) == 0 &&
	       !strstr(name.version, "PREEMPT_RT") && !strstr(name.version, "PREEMPT RT") &&
	       kernel && (kernel->word_size == 8 || sysconf(_SC_NPROCESSORS_CONF) > 1);
}

/* The sample at the ring's tail. False if it is not of a waking event. */
static bool read_sample(const struct holder *holder, const struct ring *sample,
			struct newest *newest)
{
	const size_t size = ring_header(sample).size;
	uint8_t start[HEAD_SIZE];

	ring_read(sample, 0, start, MIN(size, sizeof start));
	newest->dump = perf_decoder_find_dump(holder->all->decoder, start, MIN(size, sizeof start));
	if (!newest->dump.wakes || !newest->dump.sp ||
	    newest->dump.offset + newest->dump.room + sizeof newest->filled != size)
		return false;
	ring_read(sample, size - sizeof newest->filled, &newest->filled, sizeof newest->filled);
	ring_read(sample, newest->dump.offset, newest->innermost,
		  (size_t)MIN(newest->filled, CHECKED_SIZE));
	return true;
}

/*
 * Passes over all that is new in the ring. False if that does not end in a sample of a waking
 * event. The switch to the holder may itself have been sampled after that, as for --off-cpu.
 */
static bool find_newest(struct holder *holder, struct newest *newest)
{
	struct ring *ring = &holder->ring, last = { 0 }, before = { 0 };
	const uint64_t head = ring_head(ring);

	/* Nothing is known of what was overwritten, so begin again with the next record. */
	if (head - ring->tail > ring->size)
		ring->tail = head;
	while (ring->tail < head && ring_header(ring).size) {
		if (ring_header(ring).type == PERF_RECORD_SAMPLE) {
			before = last;
			last = *ring;
		}
		ring->tail += ring_header(ring).size;
	}
	ring->tail = head;
	return (last.size && read_sample(holder, &last, newest)) ||
	       (before.size && read_sample(holder, &before, newest));
}

/* The first free one, so that few are ever used; or NULL. */
static struct slot *reserve_slot(struct holder *holder, size_t size)
{
	for (struct slot *slot = holder->slots; slot < holder->slots + SLOT_COUNT; slot++) {
		if (__atomic_load_n(&slot->is_full, __ATOMIC_ACQUIRE))
			continue;

		const size_t others = holder->slot_bytes - slot->bytes.capacity;

		if (size > slot->bytes.capacity && others + size > SLOT_BYTES_LIMIT)
			continue;
		buffer_clear(&slot->bytes);
		buffer_reserve(&slot->bytes, size);
		holder->slot_bytes = others + slot->bytes.capacity;
		slot->capture.build = NULL;
		if (slot == holder->slots + holder->used_slots)
			__atomic_store_n(&holder->used_slots, holder->used_slots + 1,
					 __ATOMIC_RELAXED);
		return slot;
	}
	return NULL;
}

/* The open file is that of a thread which has ended, if its tid has been used again. */
static bool read_status(struct holder *holder, struct newest *newest)
{
	if (holder->status_tid == newest->dump.tid &&
	    procfs_reread_status(holder->status_fd, &newest->status))
		return true;
	file_closep(&holder->status_fd);
	holder->status_tid = newest->dump.tid;
	holder->status_fd = open(procfs_path(newest->dump.pid, newest->dump.tid, "stat").text,
				 O_RDONLY | O_CLOEXEC);
	return procfs_reread_status(holder->status_fd, &newest->status);
}

static bool has_stayed(struct holder *holder, struct newest *newest)
{
	const size_t size = (size_t)MIN(newest->filled, CHECKED_SIZE);
	uint8_t innermost[CHECKED_SIZE];

	return live_read(newest->dump.tid, newest->dump.sp, innermost, size) == size &&
	       memcmp(innermost, newest->innermost, size) == 0 && read_status(holder, newest) &&
	       newest->status.cpu == holder->ring.cpu;
}

/* NULL if the dump is enough. */
static struct slot *copy_stack(struct holder *holder, const struct newest *newest)
{
	const uint64_t sp = newest->dump.sp, dump_end = sp + newest->filled;
	struct address_range wanted = deep_stacks_find(holder->all->stacks, sp);

	/* A short dump ends at the stack's end, or at a page that only the kernel's copy lacks. */
	if (!wanted.end)
		wanted = (struct address_range){ .start = sp, .end = sp + newest->dump.room };

	const bool is_in_dump = wanted.start <= sp && sp < wanted.end;
	const uint64_t start =
		is_in_dump ? dump_end - MIN(newest->filled, OVERLAP_SIZE) : wanted.start;

	if (start >= wanted.end || (is_in_dump && dump_end >= wanted.end))
		return NULL;

	const size_t size = (size_t)MIN(wanted.end - start, DEEP_STACK_SIZE_LIMIT);
	struct slot *slot = reserve_slot(holder, size);

	if (!slot)
		return NULL;
	slot->address = start;
	slot->bytes.size = live_read(newest->dump.tid, start, slot->bytes.bytes, size);
	return slot->bytes.size > (is_in_dump ? dump_end - start : 0) ? slot : NULL;
}

static void copy_frames(struct holder *holder, const struct newest *newest,
			const struct runtime_instance *instance, struct runtime_capture *capture)
{
	const struct held_thread thread = { .pid = newest->dump.pid,
					    .tid = newest->dump.tid,
					    .sp = newest->dump.sp,
					    .stack_size = newest->filled };

	holder->slot_bytes -= runtime_capture_size(capture);
	runtime_reader_read(&holder->reader, live_read_pieces, instance, &thread, capture);
	if (holder->slot_bytes + runtime_capture_size(capture) > SLOT_BYTES_LIMIT)
		runtime_capture_fini(capture);
	holder->slot_bytes += runtime_capture_size(capture);
}

/* NULL if there is nothing to add to the dump. */
static struct slot *copy_thread(struct holder *holder, const struct newest *newest)
{
	struct runtime_processes *runtimes = holder->all->runtimes;
	bool is_known = false;
	const struct runtime_instance instance =
		runtimes ? runtime_processes_guess(runtimes, newest->dump.pid, &is_known)
			 : (struct runtime_instance){ 0 };
	struct slot *slot = copy_stack(holder, newest);
	const bool has_stack = slot;

	if (instance.build && !slot)
		slot = reserve_slot(holder, 0);
	if (!slot)
		return NULL;
	if (instance.build)
		copy_frames(holder, newest, &instance, &slot->capture);
	slot->time = newest->dump.time;
	/* A process that proves to have no interpreter is let go at once. */
	return has_stack || is_known || (slot->capture.is_sound && slot->capture.frames.count)
		       ? slot
		       : NULL;
}

/* Whether the wait for the CPU shows that the holder got it in the interrupt that woke it. */
static bool was_immediate(struct holder *holder, uint64_t waited_ns)
{
	if (waited_ns > LAZY_WAIT_NS)
		return false;
	holder->lazy_lead =
		MAX(0, MIN(holder->lazy_lead + (waited_ns ? 1 : -1), 2 * LAZY_EVIDENCE));
	return !waited_ns || holder->lazy_lead >= LAZY_EVIDENCE;
}

/*
 * From Linux 6.12 a thread that wakes preempts for certain only if it is owed CPU time, and a
 * holder never is. This thread is woken just before it, waits behind it with a far longer slice,
 * and sleeps again without leaving the kernel. So it is always owed time, and its wake-up frees the
 * CPU.
 */
static void *preempt(void *context)
{
	const struct holder *holder = context;
	struct pollfd polled[] = { { .fd = holder->ring.fd },
				   { .fd = holder->all->end_fd, .events = POLLIN } };

	if (priority_take_longest_slice())
		while (poll(polled, ARRAY_COUNT(polled), -1) < 0)
			continue;
	return NULL;
}

static bool start_thread(pthread_t *thread, void *(*function)(void *), struct holder *holder)
{
	CLEANUP(pthread_attr_destroy) pthread_attr_t attributes;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, THREAD_STACK_SIZE);
	return pthread_create(thread, &attributes, function, holder) == 0;
}

static bool watch(int epoll, int fd)
{
	return epoll_ctl(epoll, EPOLL_CTL_ADD, fd,
			 &(struct epoll_event){ .events = EPOLLIN, .data.fd = fd }) == 0;
}

static void serve(struct holder *holder, int epoll, bool is_real_time)
{
	CLEANUP(file_closep) const int fd = open(OWN_SCHEDULING, O_RDONLY | O_CLOEXEC);
	struct epoll_event ready = { .data.fd = -1 };
	struct newest newest;

	holder->ring.tail = ring_head(&holder->ring);
	for (struct scheduling before = read_scheduling(fd);
	     ready.data.fd != holder->all->end_fd;) {
		const uint64_t asleep_since = clock_now_ns();

		__atomic_store_n(&holder->done_us, (uint32_t)(asleep_since / NS_PER_US),
				 __ATOMIC_RELEASE);
		if (epoll_wait(epoll, &ready, 1, -1) < 0)
			continue;

		const uint64_t began = clock_now_ns(),
			       used = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
		const bool is_wanted =
			find_newest(holder, &newest) && began >= holder->resting_until &&
			newest.dump.time > asleep_since && sched_getcpu() == (int)holder->ring.cpu;
		const bool is_in_vain =
			is_wanted && !is_real_time && began - newest.dump.time > LATE_NS &&
			read_scheduling(fd).waited_ns - before.waited_ns > LAZY_WAIT_NS;
		struct slot *slot = is_wanted && !is_in_vain ? copy_thread(holder, &newest) : NULL;
		const bool is_copied = slot && has_stayed(holder, &newest);
		const struct scheduling now = read_scheduling(fd);

		/* An ordinary thread never returns to its own code while a real-time one waits. */
		if (now.turns == before.turns + 1 &&
		    (was_immediate(holder, now.waited_ns - before.waited_ns) ||
		     (is_copied && is_real_time && !newest.status.is_real_time)) &&
		    is_copied)
			__atomic_store_n(&slot->is_full, true, __ATOMIC_RELEASE);
		if (slot)
			holder->resting_until =
				began +
				DUTY_DIVISOR * (clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - used);
		before = now;
	}
}

static void *run(void *context)
{
	struct holder *holder = context;
	const bool is_real_time = priority_raise_thread(PRIORITY_HOLD);
	CLEANUP(file_closep) const int epoll = epoll_create1(EPOLL_CLOEXEC);
	pthread_t preemptor;

	if (!priority_bind_to_cpu(holder->ring.cpu) || !watch(epoll, holder->ring.fd) ||
	    !watch(epoll, holder->all->end_fd))
		return NULL;

	/* The last to wait on a ring is woken first, and epoll keeps the holder's place. */
	const bool has_preemptor = !is_real_time && start_thread(&preemptor, preempt, holder);

	serve(holder, epoll, is_real_time);
	if (has_preemptor)
		pthread_join(preemptor, NULL);
	return NULL;
}

struct holders *holders_new(const struct ring_set *rings, const struct perf_decoder *decoder,
			    const struct deep_stacks *stacks, struct runtime_processes *runtimes)
{
	struct holders *holders =
		xcalloc(1, sizeof *holders + rings->cpu_count * sizeof(struct holder));

	*holders = (struct holders){ .decoder = decoder,
				     .stacks = stacks,
				     .runtimes = runtimes,
				     .end_fd = eventfd(0, EFD_CLOEXEC),
				     .count = rings->cpu_count };
	for (size_t i = 0; holders->end_fd >= 0 && i < holders->count; i++) {
		struct holder *holder = &holders->each[i];

		holder->all = holders;
		holder->status_fd = -1;
		holder->ring = *ring_set_for_samples(rings, i);
		holder->has_thread = start_thread(&holder->thread, run, holder);
	}
	return holders;
}

void holders_free(struct holders *holders)
{
	if (!holders)
		return;
	eventfd_write(holders->end_fd, 1);
	for (struct holder *holder = holders->each; holder < holders->each + holders->count;
	     holder++) {
		if (holder->has_thread)
			pthread_join(holder->thread, NULL);
		for (size_t i = 0; i < holder->used_slots; i++) {
			buffer_fini(&holder->slots[i].bytes);
			runtime_capture_fini(&holder->slots[i].capture);
		}
		file_closep(&holder->status_fd);
		runtime_reader_fini(&holder->reader);
	}
	file_closep(&holders->end_fd);
	free(holders);
}

static bool is_done_with(const struct holder *holder, uint64_t time)
{
	return (int32_t)(__atomic_load_n(&holder->done_us, __ATOMIC_ACQUIRE) -
			 (uint32_t)(time / NS_PER_US)) > 0;
}

void holders_take(struct holders *holders, size_t ring, uint64_t time, struct user_state *user)
{
	struct holder *holder = &holders->each[ring];

	while (!is_done_with(holder, time) && clock_now_ns() - time < PATIENCE_NS)
		nanosleep(&(struct timespec){ .tv_nsec = 50 * NS_PER_US }, NULL);

	const size_t used = __atomic_load_n(&holder->used_slots, __ATOMIC_RELAXED);

	for (struct slot *slot = holder->slots; slot < holder->slots + used; slot++) {
		if (!__atomic_load_n(&slot->is_full, __ATOMIC_ACQUIRE))
			continue;
		if (slot->time == time) {
			user->outer = (struct stack_view){ .bytes = slot->bytes.bytes,
							   .size = slot->bytes.size,
							   .address = slot->address };
			user->runtime = &slot->capture;
		} else if (slot->time < time) {
			__atomic_store_n(&slot->is_full, false, __ATOMIC_RELEASE);
		}
	}
}
