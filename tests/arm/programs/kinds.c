/* kinds ROUNDS: spends time in each of the situations that need a rule of their own. */
#include <alloca.h>
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <ucontext.h>

#define FRAME __attribute__((noinline))
#define USE(value) __asm__ volatile("" : : "r"(value) : "memory")

static unsigned rounds;

static FRAME void spin(void)
{
	for (unsigned i = 0; i < rounds * 1000000; i++)
		USE(i);
}

static FRAME void handle(int number)
{
	spin();
	USE(number);
}

static FRAME void handle_with_info(int number, siginfo_t *info, void *context)
{
	spin();
	USE(number + !info + !context);
}

/* 32-bit ARM has one kind of signal frame for each kind of handler. */
static FRAME void in_handlers(void)
{
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = handle }, NULL);
	sigaction(SIGUSR2,
		  &(struct sigaction){ .sa_sigaction = handle_with_info, .sa_flags = SA_SIGINFO },
		  NULL);
	USE(raise(SIGUSR1) + raise(SIGUSR2));
}

static FRAME void in_vdso(void)
{
	struct timespec now;

	for (unsigned i = 0; i < rounds * 10000; i++)
		clock_gettime(CLOCK_MONOTONIC, &now);
}

static FRAME void in_libm(void)
{
	for (unsigned i = 1; i < rounds * 3000; i++)
		USE((long)(sin(i) * pow(i, 0.3) + log(i)) % (i | 3));
}

static FRAME void *thread_main(void *unused)
{
	USE(alloca(rounds));
	spin();
	return unused;
}

static FRAME void in_thread(void)
{
	pthread_t thread;

	USE(pthread_create(&thread, NULL, thread_main, NULL) || pthread_join(thread, NULL));
}

static FRAME void coroutine_main(void)
{
	spin();
	USE(0);
}

static FRAME void in_coroutine(void)
{
	static char stack[1 << 16];
	ucontext_t caller, coroutine;

	getcontext(&coroutine);
	coroutine.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof stack };
	coroutine.uc_link = &caller;
	makecontext(&coroutine, coroutine_main, 0);
	swapcontext(&caller, &coroutine);
}

static FRAME _Noreturn void in_noreturn(void)
{
	spin();
	exit(0);
}

static FRAME _Noreturn void run(void)
{
	in_handlers();
	in_vdso();
	in_libm();
	in_thread();
	in_coroutine();
	in_noreturn();
}

int main(int argc, char **argv)
{
	rounds = argc > 1 ? (unsigned)strtoul(argv[1], NULL, 10) : 1;
	run();
}
