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
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#define OWN_SCHEDULING "/proc/thread-self/schedstat"
#define OWN_RUN_TIME "/proc/thread-self/sched"
/*
 * A wake-up that preempts at once adds exactly 0 to the time waited for a CPU, since the scheduler
 * does not read its clock again. With lazy preemption it does, and adds the rest of the interrupt.
 */
#define LAZY_WAIT_NS (10 * NS_PER_US)
/* How long after a sample its holder may still be asleep, and how long the main thread waits. */
#define WAKING_NS (2 * NS_PER_MS)
#define PATIENCE_NS (100 * NS_PER_MS)
/* Rest that was not needed counts for so long, or one slow hold would cost the next ones. */
#define REST_CREDIT_NS (50 * NS_PER_MS)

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
	/* After a wait for the CPU, so many holds prepare to lose it halfway. That takes time. */
	WARY_HOLDS = 32,
};

struct slot {
	bool is_full; /* atomic; the main thread owns a full slot, and the holder any other */
	uint64_t time;
	uint64_t address;
	struct buffer bytes;
	size_t unread_size; /* at the start of `bytes`, for the main thread to fill from the dump */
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
	bool is_real_time;
	int scheduling_fd, run_time_fd; /* its own */
	struct ring ring; /* a view whose `tail` is the holder's own place; it consumes nothing */
	uint32_t done_us; /* atomic: the low bits of a time before which every sample is dealt with
			   */
	uint32_t tid;	  /* atomic; 0 until it serves */
	uint64_t idle_until; /* the main thread's: no earlier sample is still to be dealt with */
	uint64_t resting_until;
	unsigned wary_holds;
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

/* The sample that woke a holder. */
struct held_sample {
	struct perf_dump dump;
	struct registers registers;
	bool is_in_kernel;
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

/*
 * When a thread last began or ceased to run, or was charged for running, by its CPU's clock. 0 if
 * it has moved since, or the kernel lacks the file.
 */
static uint64_t read_run_time(int fd)
{
	char text[384], *at;
	const ssize_t size = pread(fd, text, sizeof text - 1, 0);

	text[MAX(size, 0)] = '\0';
	/* The thread's name comes first, but is too short to hold all of this. */
	if (!(at = strstr(text, "---\nse.exec_start")) || !(at = strchr(at, ':')))
		return 0;

	const uint64_t milliseconds = strtoull(at + 1, &at, 10);

	return *at == '.' ? milliseconds * NS_PER_MS + strtoull(at + 1, NULL, 10) : 0;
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
static bool read_sample(const struct holder *holder, const struct ring *ring,
			struct held_sample *sample)
{
	const size_t size = ring_header(ring).size;
	uint8_t start[HEAD_SIZE];

	ring_read(ring, 0, start, MIN(size, sizeof start));
	sample->dump = perf_decoder_find_dump(holder->all->decoder, start, MIN(size, sizeof start),
					      &sample->registers);
	if (!sample->dump.wakes || !sample->dump.sp ||
	    sample->dump.offset + sample->dump.room + sizeof sample->filled != size)
		return false;
	sample->is_in_kernel =
		(ring_header(ring).misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
	ring_read(ring, size - sizeof sample->filled, &sample->filled, sizeof sample->filled);
	ring_read(ring, sample->dump.offset, sample->innermost,
		  (size_t)MIN(sample->filled, CHECKED_SIZE));
	return true;
}

/* Passes over all that is new in the ring, and finds the first waking sample after `since`. */
static bool find_sample(struct holder *holder, uint64_t since, struct held_sample *sample)
{
	struct ring *ring = &holder->ring;
	const uint64_t head = ring_head(ring);
	bool is_found = false;

	/* Nothing is known of what was overwritten, so begin again with the next record. */
	if (head - ring->tail > ring->size)
		ring->tail = head;
	for (; !is_found && ring->tail < head && ring_header(ring).size;
	     ring->tail += ring_header(ring).size)
		is_found = ring_header(ring).type == PERF_RECORD_SAMPLE &&
			   read_sample(holder, ring, sample) && sample->dump.time > since;
	ring->tail = head;
	return is_found;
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
		slot->unread_size = 0;
		slot->capture.build = NULL;
		if (slot == holder->slots + holder->used_slots)
			__atomic_store_n(&holder->used_slots, holder->used_slots + 1,
					 __ATOMIC_RELAXED);
		return slot;
	}
	return NULL;
}

/* The open file is that of a thread which has ended, if its tid has been used again. */
static bool read_status(struct holder *holder, struct held_sample *sample)
{
	if (holder->status_tid == sample->dump.tid &&
	    procfs_reread_status(holder->status_fd, &sample->status))
		return true;
	file_closep(&holder->status_fd);
	holder->status_tid = sample->dump.tid;
	holder->status_fd = open(procfs_path(sample->dump.pid, sample->dump.tid, "stat").text,
				 O_RDONLY | O_CLOEXEC);
	return procfs_reread_status(holder->status_fd, &sample->status);
}

/* A system call such as stat goes on to fill a buffer on the stack before its thread is held. */
static size_t find_unchanging_size(const struct held_sample *sample)
{
	uint64_t size = MIN(sample->filled, CHECKED_SIZE);

	for (unsigned i = 0; sample->is_in_kernel && i < REGISTER_LIMIT; i++)
		if (registers_has(&sample->registers, i) &&
		    sample->registers.value[i] > sample->dump.sp)
			size = MIN(size, sample->registers.value[i] - sample->dump.sp);
	return (size_t)size;
}

static bool has_stayed(struct holder *holder, struct held_sample *sample)
{
	const size_t size = find_unchanging_size(sample);
	uint8_t innermost[CHECKED_SIZE];

	return live_read(sample->dump.tid, sample->dump.sp, innermost, size) == size &&
	       memcmp(innermost, sample->innermost, size) == 0 && read_status(holder, sample) &&
	       sample->status.cpu == holder->ring.cpu;
}

/* NULL if the dump is enough. */
static struct slot *copy_stack(struct holder *holder, const struct held_sample *sample)
{
	const uint64_t sp = sample->dump.sp, dump_end = sp + sample->filled;
	struct address_range wanted = deep_stacks_find(holder->all->stacks, sp);

	/* A short dump ends at the stack's end, or at a page that only the kernel's copy lacks. */
	if (!wanted.end)
		wanted = (struct address_range){ .start = sp, .end = sp + sample->dump.room };

	const bool is_in_dump = wanted.start <= sp && sp < wanted.end;
	const uint64_t start =
		is_in_dump ? dump_end - MIN(sample->filled, OVERLAP_SIZE) : wanted.start;

	if (start >= wanted.end || (is_in_dump && dump_end >= wanted.end))
		return NULL;

	const size_t size = (size_t)MIN(wanted.end - start, DEEP_STACK_SIZE_LIMIT);
	const size_t unread_size = is_in_dump ? (size_t)(start - sp) : 0;
	struct slot *slot = reserve_slot(holder, unread_size + size);

	if (!slot)
		return NULL;
	slot->address = start - unread_size;
	slot->unread_size = unread_size;
	slot->bytes.size = unread_size + live_read(sample->dump.tid, start,
						   slot->bytes.bytes + unread_size, size);
	return slot->bytes.size > (is_in_dump ? sample->filled : 0) ? slot : NULL;
}

static void copy_frames(struct holder *holder, const struct held_sample *sample,
			const struct runtime_instance *instance, struct runtime_capture *capture)
{
	const struct held_thread thread = { .pid = sample->dump.pid,
					    .tid = sample->dump.tid,
					    .sp = sample->dump.sp,
					    .stack_size = sample->filled,
					    .registers = sample->registers };

	holder->slot_bytes -= runtime_capture_size(capture);
	runtime_reader_read(&holder->reader, live_read_pieces, instance, &thread, capture);
	if (holder->slot_bytes + runtime_capture_size(capture) > SLOT_BYTES_LIMIT)
		runtime_capture_fini(capture);
	holder->slot_bytes += runtime_capture_size(capture);
}

/* NULL if there is nothing to add to the dump. */
static struct slot *copy_thread(struct holder *holder, const struct held_sample *sample)
{
	struct runtime_processes *runtimes = holder->all->runtimes;
	bool is_known = false;
	const struct runtime_instance instance =
		runtimes ? runtime_processes_guess(runtimes, sample->dump.pid, &is_known)
			 : (struct runtime_instance){ 0 };
	struct slot *slot = copy_stack(holder, sample);
	const bool has_stack = slot;

	if (instance.build && !slot)
		slot = reserve_slot(holder, 0);
	if (!slot)
		return NULL;
	if (instance.build)
		copy_frames(holder, sample, &instance, &slot->capture);
	slot->time = sample->dump.time;
	/* A process that proves to have no interpreter is let go at once. */
	return has_stack || is_known || (slot->capture.is_sound && slot->capture.frames.count)
		       ? slot
		       : NULL;
}

static bool is_lazy(const struct holder *holder)
{
	return holder->lazy_lead >= LAZY_EVIDENCE;
}

/* Whether the wait for the CPU shows that the holder got it in the interrupt that woke it. */
static bool was_immediate(struct holder *holder, uint64_t waited_ns)
{
	if (waited_ns > LAZY_WAIT_NS)
		return false;
	holder->lazy_lead =
		MAX(0, MIN(holder->lazy_lead + (waited_ns ? 1 : -1), 2 * LAZY_EVIDENCE));
	return !waited_ns || is_lazy(holder);
}

/*
 * On a busy machine, the CPU that the wake-up frees often goes to a third task first. The thread is
 * held all the same if it last ran at the very time of that wake-up.
 */
static bool has_stood_since(const struct holder *holder, const struct held_sample *sample,
			    uint64_t woken_at)
{
	CLEANUP(file_closep)
	const int fd = open(procfs_path(sample->dump.pid, sample->dump.tid, "sched").text,
			    O_RDONLY | O_CLOEXEC);
	const uint64_t ran_at = read_run_time(fd);

	return ran_at && ran_at - woken_at <= (is_lazy(holder) ? LAZY_WAIT_NS : 0);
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

/* What a holder knows as it wakes. */
struct waking {
	uint64_t asleep_since;
	struct scheduling before; /* it slept */
	uint64_t time;		  /* by the CPU's clock, or 0 if that was not read */
};

/* Whether the thread has run none of its own code from the sample until now. */
static bool was_held(struct holder *holder, const struct held_sample *sample,
		     const struct waking *waking, struct scheduling now, bool is_copied)
{
	const bool kept_cpu = now.turns == waking->before.turns + 1;

	if (kept_cpu && was_immediate(holder, now.waited_ns - waking->before.waited_ns))
		return true;
	if (!is_copied)
		return false;
	/* An ordinary thread never returns to its own code while a real-time one waits. */
	return (kept_cpu && holder->is_real_time && !sample->status.is_real_time) ||
	       (waking->time && has_stood_since(holder, sample, waking->time));
}

/* Before anything that charges this thread for running, as reading its CPU time does. */
static uint64_t find_waking_time(struct holder *holder, struct scheduling before)
{
	const struct scheduling now = read_scheduling(holder->scheduling_fd);
	const uint64_t waited_ns = now.waited_ns - before.waited_ns;

	holder->wary_holds = waited_ns ? WARY_HOLDS : holder->wary_holds - (holder->wary_holds > 0);
	if (!holder->wary_holds || now.turns != before.turns + 1)
		return 0;

	const uint64_t began = read_run_time(holder->run_time_fd);

	return began - MIN(began, waited_ns);
}

/* Returns the holder's figures at the end. */
static struct scheduling hold(struct holder *holder, struct waking waking)
{
	const uint64_t began = clock_now_ns();
	struct held_sample sample;
	const bool is_wanted = find_sample(holder, waking.asleep_since, &sample) &&
			       began >= holder->resting_until &&
			       sched_getcpu() == (int)holder->ring.cpu;

	if (is_wanted && !holder->is_real_time)
		waking.time = find_waking_time(holder, waking.before);

	const uint64_t used = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
	struct slot *slot = is_wanted ? copy_thread(holder, &sample) : NULL;
	const bool is_copied = slot && has_stayed(holder, &sample);
	const struct scheduling now = read_scheduling(holder->scheduling_fd);

	if (was_held(holder, &sample, &waking, now, is_copied) && is_copied)
		__atomic_store_n(&slot->is_full, true, __ATOMIC_RELEASE);
	if (slot)
		holder->resting_until =
			MAX(holder->resting_until, began - REST_CREDIT_NS) +
			DUTY_DIVISOR * (clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - used);
	return now;
}

static void serve(struct holder *holder, int epoll)
{
	struct epoll_event ready = { .data.fd = -1 };

	holder->scheduling_fd = open(OWN_SCHEDULING, O_RDONLY | O_CLOEXEC);
	holder->run_time_fd = open(OWN_RUN_TIME, O_RDONLY | O_CLOEXEC);
	holder->ring.tail = ring_head(&holder->ring);
	__atomic_store_n(&holder->tid, (uint32_t)syscall(SYS_gettid), __ATOMIC_RELAXED);
	for (struct waking waking = { .before = read_scheduling(holder->scheduling_fd) };
	     ready.data.fd != holder->all->end_fd;) {
		waking.asleep_since = clock_now_ns();
		__atomic_store_n(&holder->done_us, (uint32_t)(waking.asleep_since / NS_PER_US),
				 __ATOMIC_RELEASE);
		if (epoll_wait(epoll, &ready, 1, -1) >= 0)
			waking.before = hold(holder, waking);
	}
	file_closep(&holder->scheduling_fd);
	file_closep(&holder->run_time_fd);
}

static void *run(void *context)
{
	struct holder *holder = context;
	CLEANUP(file_closep) const int epoll = epoll_create1(EPOLL_CLOEXEC);
	pthread_t preemptor;

	holder->is_real_time = priority_raise_thread(PRIORITY_HOLD);
	if (!priority_bind_to_cpu(holder->ring.cpu) || !watch(epoll, holder->ring.fd) ||
	    !watch(epoll, holder->all->end_fd))
		return NULL;

	/* The last to wait on a ring is woken first, and epoll keeps the holder's place. */
	const bool has_preemptor =
		!holder->is_real_time && start_thread(&preemptor, preempt, holder);

	serve(holder, epoll);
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

/* A holder that waits for its CPU, or is slow, may yet copy the sample. One that sleeps will not.
 */
static bool may_yet_copy(struct holder *holder, uint64_t time)
{
	if (is_done_with(holder, time) || time < holder->idle_until)
		return false;

	const uint64_t now = clock_now_ns();
	const uint32_t tid = __atomic_load_n(&holder->tid, __ATOMIC_RELAXED);
	struct task_status status;

	if (now - time < WAKING_NS)
		return true;
	if (tid && now - time < PATIENCE_NS &&
	    procfs_read_status((uint32_t)getpid(), tid, &status) && status.state != 'S')
		return true;
	holder->idle_until = now - WAKING_NS;
	return false;
}

/* With the dump put before it, since a walk that must change views is several times slower. */
static struct stack_view join_stack(struct slot *slot, const struct user_state *user)
{
	const bool fits =
		user->dump_address == slot->address && user->dump_size >= slot->unread_size;
	const size_t skipped = fits ? 0 : slot->unread_size;

	if (fits && slot->unread_size)
		memcpy(slot->bytes.bytes, user->dump, slot->unread_size);
	return (struct stack_view){ .bytes = slot->bytes.bytes + skipped,
				    .size = slot->bytes.size - skipped,
				    .address = slot->address + skipped };
}

void holders_take(struct holders *holders, size_t ring, uint64_t time, struct user_state *user)
{
	struct holder *holder = &holders->each[ring];

	for (long pause_ns = 50 * NS_PER_US; may_yet_copy(holder, time);
	     pause_ns = MIN(2 * pause_ns, (long)NS_PER_MS))
		nanosleep(&(struct timespec){ .tv_nsec = pause_ns }, NULL);

	const size_t used = __atomic_load_n(&holder->used_slots, __ATOMIC_RELAXED);

	for (struct slot *slot = holder->slots; slot < holder->slots + used; slot++) {
		if (!__atomic_load_n(&slot->is_full, __ATOMIC_ACQUIRE))
			continue;
		if (slot->time == time) {
			if (slot->bytes.size)
				user->outer = join_stack(slot, user);
			user->runtime = &slot->capture;
		} else if (slot->time < time) {
			__atomic_store_n(&slot->is_full, false, __ATOMIC_RELEASE);
		}
	}
}
