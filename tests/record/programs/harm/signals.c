/* Signals, and the stacks that their frames land on. */
#include "../inline_call.h"
#include "harm.h"

#include <poll.h>
#include <setjmp.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/time.h>
#include <ucontext.h>

enum {
	CANARY = 0x5a,
	CANARY_SIZE = 16 * 1024,
	WAY_COUNT = 6,
};

static volatile sig_atomic_t caught;

/* A stack is cut from the top of `room`, and the rest must stay as it was. */
static _Alignas(16) char room[CANARY_SIZE + 64 * 1024];

static void count(int number)
{
	(void)number;
	caught++;
}

static void spin_out(void)
{
	while (goes_on())
		continue;
}

static void none_is_caught(void)
{
	for (int number = 1; number <= SIGRTMAX; number++)
		signal(number, count);
	spin_out();
	EXPECT(caught == 0);
}

static void none_is_pending(void)
{
	sigset_t set;

	sigfillset(&set);
	sigprocmask(SIG_BLOCK, &set, NULL);
	spin_out();
	sigemptyset(&set);
	sigpending(&set);
	for (int number = 1; number <= SIGRTMAX; number++)
		EXPECT(sigismember(&set, number) <= 0);
}

/* As daemons do, past libc. */
static void all_reset_to_default(void)
{
	for (int number = 1; number <= SIGRTMAX; number++)
		syscall(SYS_rt_sigaction, number, (long[8]){ 0 }, NULL, 8);
	spin_out();
}

static void each_arrives_once(void)
{
	signal(SIGRTMIN, count);
	for (int sent = 0; goes_on(); sent += 50) {
		const pid_t child = fork();

		if (child == 0) {
			for (int i = 0; i < 50; i++)
				EXPECT(sigqueue(getppid(), SIGRTMIN, (union sigval){ 0 }) == 0);
			_exit(0);
		}
		spin(2000);
		EXPECT(status_of(child) == 0);
		EXPECT(caught == sent + 50);
	}
}

static void own_profiling_timer(void)
{
	const struct timeval period = { .tv_usec = 1000 };

	signal(SIGPROF, count);
	setitimer(ITIMER_PROF, &(struct itimerval){ period, period }, NULL);
	while (goes_on() || caught < 3)
		continue;
}

static void errno_and_registers_stay(void)
{
	while (goes_on()) {
		double sum = 0;

		errno = EDOM;
		for (int i = 0; i < 100000; i++) {
			sum += 0.5;
			__asm__ volatile("" ::: "memory");
		}
		EXPECT(errno == EDOM && sum == 50000);
	}
}

static stack_t cut_stack(size_t size)
{
	memset(room, CANARY, sizeof room);
	return (stack_t){ .ss_sp = room + CANARY_SIZE, .ss_size = size };
}

static void expect_canary(void)
{
	for (size_t i = 0; i < CANARY_SIZE; i++)
		EXPECT(room[i] == CANARY);
}

static void compute(void)
{
	for (int i = 0; i < 2000000; i++)
		__asm__ volatile("");
}

static void tiny_coroutine(void)
{
	static ucontext_t caller, coroutine;

	while (goes_on()) {
		getcontext(&coroutine);
		coroutine.uc_stack = cut_stack(512);
		coroutine.uc_link = &caller;
		makecontext(&coroutine, compute, 0);
		swapcontext(&caller, &coroutine);
		expect_canary();
	}
}

static void no_signal_stack_is_seen(void)
{
	stack_t stack = cut_stack(64 * 1024), old;

	EXPECT(sigaltstack(&stack, &old) == 0 && old.ss_flags == SS_DISABLE);
	EXPECT(sigaltstack(&(stack_t){ .ss_flags = SS_DISABLE }, &old) == 0);
	EXPECT(old.ss_sp == stack.ss_sp);
	EXPECT(sigaltstack(NULL, &old) == 0 && old.ss_flags == SS_DISABLE);
	tiny_coroutine();
}

/* The smallest that the kernel accepts, which a frame may not fit. It is never used. */
static void tiny_signal_stack(void)
{
	stack_t stack = cut_stack(2048);

	while (sigaltstack(&stack, NULL) != 0)
		stack.ss_size += 1024;
	spin_out();
	expect_canary();
}

static char *handler_position;

static void compute_in_handler(int number)
{
	(void)number;
	handler_position = __builtin_frame_address(0);
	compute();
}

/* A stack with room for the program's own handler, and hardly more. */
static void busy_on_signal_stack(void)
{
	const struct sigaction action = { .sa_handler = compute_in_handler,
					  .sa_flags = SA_ONSTACK };
	stack_t stack = cut_stack(16 * 1024);

	EXPECT(sigaltstack(&stack, NULL) == 0 && sigaction(SIGUSR1, &action, NULL) == 0);
	raise(SIGUSR1);
	EXPECT(handler_position > (char *)stack.ss_sp &&
	       handler_position < (char *)stack.ss_sp + stack.ss_size);
	while (goes_on())
		raise(SIGUSR1);
	for (const char *at = room; at < handler_position - 512; at++)
		EXPECT(*at == CANARY);
}

static void spin_briefly(void)
{
	spin(300);
	usleep(1000);
}

/* No wrapper hears of this one. */
static long inline_ppoll(const sigset_t *mask)
{
	return inline_call(SYS_ppoll, 0, 0, (long)(long[2]){ 0, 1000 }, (long)mask, 8);
}

/* Each way in turn is the first to meet whatever became pending during the work. */
static void work_then_wait_unmasked(int way)
{
	const struct timespec moment = { .tv_nsec = 1000 };
	const int poller = epoll_create1(0);
	struct epoll_event event;
	sigset_t none, all;

	sigemptyset(&none);
	memset(&all, 0xff, sizeof all);
	spin(12000);
	switch (way % WAY_COUNT) {
	case 0:
		EXPECT(ppoll(NULL, 0, &moment, &none) == 0);
		break;
	case 1:
		EXPECT(pselect(0, NULL, NULL, NULL, &moment, &none) == 0);
		break;
	case 2:
		EXPECT(epoll_pwait(poller, &event, 1, 1, &none) == 0);
		break;
	case 3:
		EXPECT(syscall(SYS_rt_sigtimedwait, &all, NULL, (long[4]){ 0 }, 8) == -1);
		break;
	case 4:
		EXPECT(inline_ppoll(&none) == 0);
		break;
	default:
		EXPECT(syscall(SYS_rt_sigpending, &none, 8) == 0);
		EXPECT(memcmp(&none, (char[8]){ 0 }, 8) == 0);
	}
	close(poller);
}

static void wait_in_handler(int number)
{
	(void)number;
	work_then_wait_unmasked(caught++);
}

static void waits_in_masked_handler(void)
{
	struct sigaction action = { .sa_handler = wait_in_handler };

	memset(&action.sa_mask, 0xff, sizeof action.sa_mask);
	sigaction(SIGUSR1, &action, NULL);
	while (goes_on() || caught < WAY_COUNT)
		raise(SIGUSR1);
}

static sigjmp_buf way_out;

static void jump_out(int number)
{
	siglongjmp(way_out, number);
}

static void leave_handler(int number)
{
	sigaction(number, &(struct sigaction){ .sa_handler = jump_out, .sa_flags = SA_ONSTACK },
		  NULL);
	if (!sigsetjmp(way_out, false))
		raise(number);
}

static void *set_id(void *unused)
{
	EXPECT(setgid(getgid()) == 0);
	return unused;
}

static void set_id_after_leaving_handler(void)
{
	const stack_t small = cut_stack(16 * 1024);
	pthread_t thread;

	/* glibc unblocks its signals as it makes the first thread. */
	EXPECT(pthread_create(&thread, NULL, set_id, NULL) == 0 && pthread_join(thread, NULL) == 0);
	leave_handler(SIGUSR1);
	EXPECT(pthread_create(&thread, NULL, set_id, NULL) == 0 && pthread_join(thread, NULL) == 0);
	EXPECT(sigaltstack(&small, NULL) == 0);
	leave_handler(SIGUSR2);
	EXPECT(pthread_create(&thread, NULL, set_id, NULL) == 0 && pthread_join(thread, NULL) == 0);
}

static void handlers_read_back(void)
{
	struct sigaction action = { .sa_handler = count, .sa_flags = SA_ONSTACK }, old;

	for (int filling = 0; filling <= 0xff; filling += 0xff) {
		memset(&action.sa_mask, filling, sizeof action.sa_mask);
		EXPECT(sigaction(SIGUSR1, &action, NULL) == 0 &&
		       sigaction(SIGUSR1, NULL, &old) == 0);
		EXPECT(old.sa_handler == count);
		EXPECT(memcmp((char *)&old.sa_mask + 4, (char *)&action.sa_mask + 4, 4) == 0);
		EXPECT(signal(SIGUSR1, SIG_DFL) == count);
	}
}

static void waits_after_leaving_handler(void)
{
	leave_handler(SIGUSR1);
	while (goes_on() || caught < WAY_COUNT)
		work_then_wait_unmasked(caught++);
}

static void waits_after_blocking_past_libc(void)
{
	while (goes_on() || caught < WAY_COUNT) {
		syscall(SYS_rt_sigprocmask, SIG_BLOCK, &(uint64_t){ UINT64_MAX }, NULL, 8);
		work_then_wait_unmasked(caught++);
	}
}

/* libc does these two with signals of its own. */
static void set_ids_among_threads(void)
{
	start_thread(spin_briefly);
	start_thread(spin_briefly);
	while (goes_on())
		EXPECT(setgid(getgid()) == 0);
}

static void cancel_threads(void)
{
	while (goes_on()) {
		const pthread_t thread = start_thread(spin_briefly);
		void *result;

		usleep(3000);
		EXPECT(pthread_cancel(thread) == 0 && pthread_join(thread, &result) == 0);
		EXPECT(result == PTHREAD_CANCELED);
	}
}

const struct trial signal_trials[] = {
	TRIAL(none_is_caught),
	TRIAL(none_is_pending),
	TRIAL(all_reset_to_default),
	TRIAL(each_arrives_once),
	TRIAL(own_profiling_timer),
	TRIAL(errno_and_registers_stay),
	TRIAL(tiny_coroutine),
	TRIAL(no_signal_stack_is_seen),
	TRIAL(tiny_signal_stack),
	TRIAL(busy_on_signal_stack),
	TRIAL(waits_in_masked_handler),
	TRIAL(set_id_after_leaving_handler),
	TRIAL(handlers_read_back),
	TRIAL(waits_after_leaving_handler),
	TRIAL(waits_after_blocking_past_libc),
	TRIAL(set_ids_among_threads),
	TRIAL(cancel_threads),
	{ 0 },
};
