/*
 * Each thread's timer, and the alternate stack on which its samples are taken: the thread itself
 * may be on a coroutine's stack that has no room for a signal frame.
 */
#include "base/macros.h"
#include "record/preload/library/library.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <threads.h>

enum {
	GUARD_SIZE = 64 * 1024, /* a whole number of pages everywhere */
	/* Generous, since a program's SA_ONSTACK handlers run here if it sets no stack itself. */
	MAPPING_SIZE = sizeof(long) == 8 ? 1024 * 1024 : 256 * 1024,
	/* The program may need most of the address space, and of the kernel's 65530 mappings. */
	MAPPING_LIMIT = sizeof(long) == 8 ? 4096 : 512,
	SMALLEST_SIGNAL_STACK = 8 * 1024, /* for a signal frame and our handler */
	ROOMY_SIGNAL_STACK = 32 * 1024,	  /* for the program's frame and handler too */
	HANDLER_WAIT_MS = 2000,
	LIBC_FRAMES_SIZE = 2048, /* of those that call a thread's start routine */
};

/* As the kernel takes a set of signals. */
static const uint32_t sample_signal_set[2] = { 0, 1U << (SAMPLE_SIGNAL - 33) };

static __thread struct thread *self __attribute__((tls_model("initial-exec")));
static pthread_key_t exit_key;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct thread all = { .next = &all, .previous = &all };
static struct thread *spare;

/* The struct lies above its stack, in one mapping. */
static struct thread *map_thread(void)
{
	static uint32_t count;
	const uint32_t earlier = __atomic_fetch_add(&count, 1, __ATOMIC_RELAXED);

	if (earlier == MAPPING_LIMIT)
		writer_send(POOL_REFUSAL, OBSTACLE_THREAD_LIMIT, "");
	if (earlier >= MAPPING_LIMIT)
		return NULL;

	const long base =
		kernel_call(SYS_mmap, NULL, MAPPING_SIZE, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);

	if (is_mapping_error(base))
		return NULL;
	kernel_call(SYS_mprotect, base, GUARD_SIZE, PROT_NONE);

	struct thread *thread = (struct thread *)(base + MAPPING_SIZE) - 1;

	thread->signal_stack = (stack_t){ .ss_sp = (char *)base + GUARD_SIZE,
					  .ss_size = MAPPING_SIZE - GUARD_SIZE - sizeof *thread };
	return thread;
}

static struct thread *thread_new(void)
{
	pthread_mutex_lock(&lock);

	struct thread *thread = spare;

	if (thread)
		spare = thread->next;
	pthread_mutex_unlock(&lock);
	return thread ? thread : map_thread();
}

static void thread_free(struct thread *thread)
{
	pthread_mutex_lock(&lock);
	thread->next = spare;
	spare = thread;
	pthread_mutex_unlock(&lock);
}

static struct kernel_time kernel_time_of(uint64_t nanoseconds)
{
	return (struct kernel_time){ .seconds = (long)(nanoseconds / NS_PER_SECOND),
				     .nanoseconds = (long)(nanoseconds % NS_PER_SECOND) };
}

/* The first period is a random part of one, so that a short thread gets its share on average. */
static void set_timer(struct thread *thread, bool runs)
{
	const uint64_t interval = MAX(process.pool->interval_ns, UINT64_C(1));
	const uint64_t random = read_clock_ns(CLOCK_MONOTONIC) * UINT64_C(0x9e3779b97f4a7c15) >> 16;
	const struct kernel_time times[] = { kernel_time_of(interval),
					     kernel_time_of(runs ? 1 + random % interval : 0) };

	thread->is_timed = runs;
	kernel_call(SYS_timer_settime, thread->timer, 0, times, NULL);
}

static stack_t current_signal_stack(void)
{
	stack_t stack = { .ss_flags = SS_DISABLE };

	kernel_call(SYS_sigaltstack, NULL, &stack);
	return stack;
}

static bool is_blocked(void)
{
	uint32_t mask[2] = { 0 };

	kernel_call(SYS_rt_sigprocmask, SIG_BLOCK, NULL, mask, sizeof mask);
	return mask[1] & sample_signal_set[1];
}

static bool has_room_for_sample(void)
{
	const stack_t stack = current_signal_stack();

	return stack.ss_size >=
	       (stack.ss_flags & SS_ONSTACK ? ROOMY_SIGNAL_STACK : SMALLEST_SIGNAL_STACK);
}

/* Gives the thread our stack if it has none, and starts its timer if it can take samples. */
static void start_timer(struct thread *thread)
{
	if (current_signal_stack().ss_flags & SS_DISABLE)
		kernel_call(SYS_sigaltstack, &thread->signal_stack);
	set_timer(thread, has_room_for_sample() && !is_blocked());
}

static void start_sampling(struct thread *thread)
{
	struct sigevent event = { .sigev_value.sival_ptr = thread,
				  .sigev_signo = SAMPLE_SIGNAL,
				  .sigev_notify = SIGEV_THREAD_ID };
	int timer = -1;

	event.sigev_notify_thread_id = thread->tid = (pid_t)kernel_call(SYS_gettid);
	kernel_call(SYS_timer_create, OWN_USER_TIME_CLOCK, &event, &timer);
	thread->timer = timer;
	thread->covered_ns = 0;
	start_timer(thread);
	pthread_mutex_lock(&lock);
	thread->next = all.next;
	thread->previous = &all;
	all.next = all.next->previous = thread;
	pthread_mutex_unlock(&lock);
	self = thread;
}

static void end_thread(void *value)
{
	struct thread *thread = value;

	if (!process_is_sampled() || !process_enter())
		return;
	kernel_call(SYS_timer_delete, thread->timer);
	self = NULL;
	pthread_mutex_lock(&lock);
	thread->previous->next = thread->next;
	thread->next->previous = thread->previous;
	pthread_mutex_unlock(&lock);
	if (current_signal_stack().ss_sp != thread->signal_stack.ss_sp ||
	    kernel_call(SYS_sigaltstack, &(stack_t){ .ss_flags = SS_DISABLE }) == 0)
		thread_free(thread);
	process_leave();
}

static void change_mask(int how)
{
	kernel_call(SYS_rt_sigprocmask, how, sample_signal_set, NULL, sizeof sample_signal_set);
}

/* It would show where the thread is now, not where it was. libc's own use of the signal stays. */
static void discard_pending_sample(void)
{
	const struct kernel_time no_wait = { 0 };
	siginfo_t details = { 0 };

	if (kernel_call(SYS_rt_sigtimedwait, sample_signal_set, &details, &no_wait,
			sizeof sample_signal_set) == SAMPLE_SIGNAL &&
	    details.si_code != SI_TIMER)
		kernel_call(SYS_rt_tgsigqueueinfo, process.pid, kernel_call(SYS_gettid),
			    SAMPLE_SIGNAL, &details);
}

static void stop_timer(struct thread *thread)
{
	set_timer(thread, false);
	discard_pending_sample();
}

void threads_follow_mask(void)
{
	if (!self || !process_enter())
		return;
	if (is_blocked() == self->is_timed && process_is_sampled()) {
		if (self->is_timed)
			stop_timer(self);
		else if (has_room_for_sample())
			set_timer(self, true);
	}
	process_leave();
}

bool threads_enter_handler(bool stays_blocked)
{
	bool stops = false;

	if (self && self->is_timed && process_enter()) {
		stops = (stays_blocked || !has_room_for_sample()) && process_is_sampled();
		if (stops)
			stop_timer(self);
		process_leave();
	}
	if (!stays_blocked)
		change_mask(SIG_UNBLOCK);
	return stops;
}

/* The return from the handler unblocks the signal again, once the thread is off this stack. */
void threads_leave_handler(void)
{
	if (!self || !process_is_sampled() || !process_enter())
		return;
	change_mask(SIG_BLOCK);
	set_timer(self, true);
	process_leave();
}

bool threads_init(uintptr_t stack_top)
{
	struct thread *thread =
		pthread_key_create(&exit_key, end_thread) == 0 ? map_thread() : NULL;

	if (!thread)
		return false;
	thread->stack_top = stack_top;
	sample_claim_signal();
	change_mask(SIG_UNBLOCK);
	start_sampling(thread);
	return true;
}

void threads_restart_after_fork(void)
{
	lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
	all.next = all.previous = &all;
	spare = NULL;
	if (self)
		start_sampling(self);
}

void threads_stop_timers(void)
{
	pthread_mutex_lock(&lock);
	for (struct thread *thread = all.next; thread != &all; thread = thread->next)
		kernel_call(SYS_timer_delete, thread->timer);
	pthread_mutex_unlock(&lock);
}

static bool is_runnable(pid_t tid)
{
	static const char folder[] = "/proc/self/task/";
	char text[64] = "", *path = text + sizeof text - sizeof "/stat";

	memcpy(path, "/stat", sizeof "/stat");
	for (uint32_t rest = (uint32_t)tid; rest; rest /= 10)
		*--path = (char)('0' + rest % 10);
	path -= sizeof folder - 1;
	memcpy(path, folder, sizeof folder - 1);

	const long fd = kernel_call(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
	long size = kernel_call(SYS_read, fd, text, sizeof text);

	kernel_call(SYS_close, fd);
	while (size > 2 && text[size - 3] != ')')
		size--;
	return size > 2 && text[size - 1] == 'R';
}

/* A thread is past our handler's last instructions once it sleeps, or two ticks find it in user
 * code. */
void threads_await_handlers(void)
{
	const struct kernel_time moment = { .nanoseconds = NS_PER_MS };
	const pid_t own = (pid_t)kernel_call(SYS_gettid);
	int waited = 0;

	for (const struct thread *thread = all.next; thread != &all; thread = thread->next) {
		/* MAKE_THREAD_CPUCLOCK(tid, CPUCLOCK_VIRT) in the kernel */
		const clockid_t clock = (clockid_t)(~(uint32_t)thread->tid << 3 | 5);
		uint64_t last = read_clock_ns(clock);

		for (int ticks = 0; thread->tid != own && ticks < 2 && waited < HANDLER_WAIT_MS &&
				    is_runnable(thread->tid);
		     waited++) {
			kernel_call(SYS_nanosleep, &moment);

			const uint64_t now = read_clock_ns(clock);

			ticks += now != last;
			last = now;
		}
	}
}

__attribute__((noinline)) static void enter_thread(struct thread *thread)
{
	if (!process_enter())
		return;
	thread->stack_top = (uintptr_t)__builtin_frame_address(0) + LIBC_FRAMES_SIZE;
	sample_claim_signal();
	if (pthread_setspecific(exit_key, thread) == 0)
		start_sampling(thread);
	process_leave();
}

/* These end in tail calls, so that they leave no frame in the program's stacks. */
static void *run_thread(void *value)
{
	struct thread *thread = value;

	enter_thread(thread);
	return thread->start(thread->argument);
}

static int run_c11_thread(void *value)
{
	struct thread *thread = value;

	enter_thread(thread);
	return thread->start_c11(thread->argument);
}

static struct thread *prepare_thread(void *argument)
{
	if (!process_is_sampled() || !process_enter())
		return NULL;

	struct thread *thread = thread_new();

	if (thread)
		thread->argument = argument;
	process_leave();
	return thread;
}

/* glibc installs its own handler as it makes the first thread. */
static int finish_creation(struct thread *thread, int result)
{
	if (!process_enter())
		return result;
	sample_claim_signal();
	if (result != 0)
		thread_free(thread);
	process_leave();
	return result;
}

EXPORTED int pthread_create(pthread_t *restrict id, const pthread_attr_t *restrict attributes,
			    void *(*start)(void *), void *restrict argument)
{
	struct thread *thread = prepare_thread(argument);

	if (!thread)
		return NEXT(pthread_create)(id, attributes, start, argument);
	thread->start = start;
	return finish_creation(thread, NEXT(pthread_create)(id, attributes, run_thread, thread));
}

EXPORTED int thrd_create(thrd_t *id, thrd_start_t start, void *argument)
{
	struct thread *thread = prepare_thread(argument);

	if (!thread)
		return NEXT(thrd_create)(id, start, argument);
	thread->start_c11 = start;
	return finish_creation(thread, NEXT(thrd_create)(id, run_c11_thread, thread));
}

/* The program does not see our stack. Its own takes the place of ours, if a sample fits on it. */
EXPORTED int sigaltstack(const stack_t *restrict stack, stack_t *restrict old)
{
	struct thread *thread = self;
	const bool pauses = stack && thread && process_is_sampled() && process_enter();

	if (pauses)
		set_timer(thread, false);

	const int result = NEXT(sigaltstack)(stack, old);

	if (result == 0 && old && thread && old->ss_sp == thread->signal_stack.ss_sp)
		*old = (stack_t){ .ss_flags = SS_DISABLE };
	if (!pauses)
		return result;
	start_timer(thread);
	process_leave();
	return result;
}
