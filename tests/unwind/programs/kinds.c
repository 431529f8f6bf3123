/* kinds KIND: spends its time under one kind of stack, in functions named leaf... */
#include "work.h"

#include <alloca.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>

enum {
	DEEP = 3000,
	DEEP_WORK_US = 8 * WORK_US, /* the first 50 ms may pass before a thread is held */
	SIDE_STACK_SIZE = 256 * 1024,
};

typedef void task(unsigned long us);

#define LEAF(name)                                                                                 \
	static FRAME void name(unsigned long us)                                                   \
	{                                                                                          \
		BURN(us);                                                                          \
	}

LEAF(leaf)
LEAF(leaf_left)
LEAF(leaf_right)

static FRAME void inner(unsigned long us)
{
	leaf(us);
	STAY();
}

static FRAME void plain(void)
{
	inner(WORK_US);
	STAY();
}

/* Its frame is larger than the dump of fp mode. */
static FRAME void wide(void)
{
	char room[48000];

	USE(room);
	inner(WORK_US);
	STAY();
}

static bool is_resident(const char *bytes, size_t size)
{
	const size_t page_size = (size_t)getpagesize();
	unsigned char state;

	for (size_t at = 0; at < size; at += page_size)
		if (mincore((void *)((size_t)(bytes + at) & -page_size), 1, &state) || !(state & 1))
			return false;
	return true;
}

/* The work starts once the recorder has read the pages, which takes it a sample that was cut. */
static FRAME void untouched(void)
{
	char room[48000];

	USE(room);
	while (!is_resident(room, sizeof room) && clock() < 2 * CLOCKS_PER_SEC)
		leaf_left(1000);
	inner(WORK_US);
	STAY();
}

static FRAME void huge(void)
{
	char room[300000];

	memset(room, 1, sizeof room);
	USE(room);
	inner(DEEP_WORK_US);
	STAY();
}

static FRAME void roomy(task *work)
{
	char room[100000];

	USE(room);
	work(300);
	STAY();
}

/* Each call overwrites the return address of the last, far beyond any dump. */
static FRAME void siblings(void)
{
	for (int i = 0; i < 2000; i++) {
		roomy(leaf_left);
		leaf_right(300);
	}
}

static FRAME void hop(void)
{
	roomy(leaf_right);
}

/* The other call reaches the same frame too, by a tail call. */
static FRAME void detours(void)
{
	for (int i = 0; i < 1000; i++) {
		roomy(leaf_left);
		hop();
	}
}

static FRAME void realigned(void)
{
	_Alignas(128) char room[128];
	char *more = alloca((size_t)getpid() % 100 + 1);

	USE(room);
	USE(more);
	inner(WORK_US);
	STAY();
}

static FRAME void descend(int depth, task *work, unsigned long us)
{
	char room[100];

	USE(room);
	if (depth)
		descend(depth - 1, work, us);
	else
		work(us);
	STAY();
}

static FRAME void deep(void)
{
	descend(DEEP, leaf, DEEP_WORK_US);
	STAY();
}

static FRAME void deep_again(void)
{
	for (int i = 0; i < 300; i++)
		descend(DEEP, leaf, DEEP_WORK_US / 300);
}

static int count_recorder_threads(void)
{
	char line[256];
	int count = 0;

	snprintf(line, sizeof line, "/proc/%d/status", getppid());

	FILE *status = fopen(line, "r");

	while (status && fgets(line, sizeof line, status))
		if (strstr(line, "Threads:") == line)
			count = atoi(strchr(line, ':') + 1);
	if (status)
		fclose(status);
	return count;
}

/* The recorder has a thread for each CPU while it holds threads. */
static FRAME void deep_briefly(void)
{
	descend(DEEP / 3, leaf, WORK_US);

	const int holding = count_recorder_threads();

	for (int i = 0; i < 600; i++) {
		usleep(50000);
		if (count_recorder_threads() <= holding - sysconf(_SC_NPROCESSORS_ONLN)) {
			puts("held, then left alone");
			return;
		}
	}
}

static FRAME void *deep_worker(void *unused)
{
	huge();
	STAY();
	return unused;
}

static FRAME void deep_threads(void)
{
	pthread_t threads[3];

	for (int i = 0; i < 3; i++)
		pthread_create(&threads[i], NULL, deep_worker, NULL);
	for (int i = 0; i < 3; i++)
		pthread_join(threads[i], NULL);
}

static FRAME void too_deep(void)
{
	descend(40000, leaf, WORK_US);
	STAY();
}

static FRAME void sink_fast(int depth)
{
	char room[64];

	USE(room);
	leaf(DEEP_WORK_US / 4000);
	if (depth)
		sink_fast(depth - 1);
	STAY();
}

static FRAME void growing(void)
{
	sink_fast(4000);
	STAY();
}

static FRAME void left(unsigned long us)
{
	descend(DEEP, leaf_left, us);
	STAY();
}

static FRAME void right(unsigned long us)
{
	descend(DEEP, leaf_right, us);
	STAY();
}

/* The two callers leave stacks that are the same for far more than a dump. */
static FRAME void rivals(void)
{
	for (int i = 0; i < 100; i++)
		(rand() % 2 ? left : right)(DEEP_WORK_US / 100);
}

static FRAME void vast(task *work)
{
	char room[100000];

	USE(room);
	work(1);
	STAY();
}

static FRAME void left_briefly(void)
{
	vast(leaf_left);
	STAY();
}

static FRAME void right_briefly(void)
{
	vast(leaf_right);
	STAY();
}

/* The callers change every microsecond, so a thread that ran on at all would show the wrong one. */
static FRAME void flickers(void)
{
	for (int i = 0; i < 2 * WORK_US; i++) {
		left_briefly();
		right_briefly();
	}
}

static FRAME void handler(int number)
{
	inner(number == SIGUSR1 ? DEEP_WORK_US : 1000);
	STAY();
}

static void handle(int number, int flags)
{
	const stack_t stack = { .ss_sp = malloc(SIDE_STACK_SIZE), .ss_size = SIDE_STACK_SIZE };
	const struct sigaction action = { .sa_handler = handler, .sa_flags = flags };

	sigaltstack(&stack, NULL);
	sigaction(number, &action, NULL);
}

static FRAME void interrupted(void)
{
	const struct itimerval often = { { 0, 3000 }, { 0, 3000 } };

	handle(SIGALRM, 0);
	setitimer(ITIMER_REAL, &often, NULL);
	leaf_left(WORK_US);
	signal(SIGALRM, SIG_IGN);
	STAY();
}

static FRAME void alternate(void)
{
	handle(SIGUSR1, SA_ONSTACK);
	raise(SIGUSR1);
	STAY();
}

static FRAME void coroutine(void)
{
	static ucontext_t here, there;

	getcontext(&there);
	there.uc_stack = (stack_t){ .ss_sp = malloc(SIDE_STACK_SIZE), .ss_size = SIDE_STACK_SIZE };
	there.uc_link = &here;
	makecontext(&there, plain, 0);
	swapcontext(&here, &there);
}

static jmp_buf escape;

static FRAME _Noreturn void leave(void)
{
	inner(WORK_US / 1000);
	longjmp(escape, 1);
}

static FRAME void jumps(void)
{
	for (volatile int i = 0; i < 1000; i++)
		if (!setjmp(escape))
			leave();
}

static FRAME __attribute__((cold)) void rare(void)
{
	inner(WORK_US);
	STAY();
}

static FRAME void split(void)
{
	if (getpid() > 0) {
		rare();
		puts("cold");
	}
	STAY();
}

static FRAME void clocks(void)
{
	struct timespec now;

	do
		for (int i = 0; i < 10000; i++)
			clock_gettime(CLOCK_MONOTONIC, &now);
	while (clock() < WORK_US);
}

static FRAME void *worker(void *us)
{
	inner((unsigned long)us);
	return NULL;
}

static FRAME void orphan(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, worker, (void *)(unsigned long)WORK_US);
	pthread_exit(NULL);
}

static FRAME void threads(void)
{
	for (int i = 0; i < 400; i++) {
		pthread_t thread;

		pthread_create(&thread, NULL, worker, (void *)700ul);
		pthread_join(thread, NULL);
	}
}

static FRAME void forks(void)
{
	for (int i = 0; i < 300; i++) {
		if (!fork()) {
			inner(700);
			_exit(0);
		}
		wait(NULL);
	}
}

static task *childs_work;

static FRAME void spawn(unsigned long us)
{
	if (!fork()) {
		childs_work(us);
		_exit(0);
	}
	wait(NULL);
}

#define PARENT(name, work)                                                                         \
	static FRAME void name(void)                                                               \
	{                                                                                          \
		childs_work = work;                                                                \
		descend(100, spawn, 5000);                                                         \
		STAY();                                                                            \
	}

PARENT(left_parent, leaf_left)
PARENT(right_parent, leaf_right)

/* Short children, whose callers differ only in pages that they never use. */
static FRAME void children(void)
{
	for (int i = 0; i < 200; i++)
		(rand() % 2 ? left_parent : right_parent)();
}

int main(int argc, char **argv)
{
#define KIND(name)                                                                                 \
	{                                                                                          \
#name, name                                                                        \
	}
	static const struct {
		const char *name;
		void (*run)(void);
	} kinds[] = {
		KIND(plain),	 KIND(untouched),  KIND(huge),	      KIND(realigned),
		KIND(deep),	 KIND(deep_again), KIND(too_deep),    KIND(deep_threads),
		KIND(rivals),	 KIND(flickers),   KIND(interrupted), KIND(alternate),
		KIND(coroutine), KIND(jumps),	   KIND(split),	      KIND(clocks),
		KIND(orphan),	 KIND(threads),	   KIND(forks),	      KIND(siblings),
		KIND(growing),	 KIND(detours),	   KIND(children),    KIND(deep_briefly),
		KIND(wide),
	};

	for (size_t i = 0; argc == 2 && i < sizeof kinds / sizeof *kinds; i++) {
		if (strcmp(argv[1], kinds[i].name) == 0) {
			kinds[i].run();
			return 0;
		}
	}
	return 2;
}
