/* Workloads with known answers, chosen by the first argument. Times are in ms of CPU. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define NAMED __attribute__((noinline))
/* Keeps a call from becoming a jump. */
#define STAY() __asm__ volatile("")

static long clock_ms(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static NAMED void burn(long ms)
{
	for (long end = clock_ms(CLOCK_THREAD_CPUTIME_ID) + ms;
	     clock_ms(CLOCK_THREAD_CPUTIME_ID) < end;)
		for (volatile int i = 0; i < 100000; i++)
			continue;
}

#define BURNER(name, tag)                                                                          \
	static NAMED void name(long ms)                                                            \
	{                                                                                          \
		burn(ms);                                                                          \
		__asm__ volatile("" : : "r"(tag));                                                 \
	}

BURNER(seventy, 1)
BURNER(thirty, 2)
BURNER(in_thread, 3)
BURNER(in_child, 4)
BURNER(hidden, 5)
BURNER(shown, 6)

static void nap(long ms)
{
	nanosleep(&(struct timespec){ ms / 1000, ms % 1000 * 1000000 }, NULL);
}

static void announce(const char *file, long number)
{
	FILE *stream = fopen("announcing", "w");

	if (!stream || fprintf(stream, "%ld\n", number) < 0 || fclose(stream) ||
	    rename("announcing", file))
		exit(99);
}

static void await_file(const char *name)
{
	while (access(name, F_OK) != 0)
		nap(5);
}

static int run_split(long ms)
{
	for (int round = 0; round < 5; round++) {
		seventy(ms * 7 / 50);
		thirty(ms * 3 / 50);
	}
	return 0;
}

static void *thread_main(void *ms)
{
	in_thread((long)ms);
	return NULL;
}

static int run_family(long ms)
{
	pthread_t thread;

	if (fork() == 0) {
		in_child(ms);
		_exit(0);
	}
	pthread_create(&thread, NULL, thread_main, (void *)ms);
	pthread_join(thread, NULL);
	wait(NULL);
	return 0;
}

static void *waiting_thread_main(void *ms)
{
	announce("tid", gettid());
	await_file("go");
	return thread_main(ms);
}

/* Does nothing until the file "go" is there, so that a recorder can attach. */
static int run_later(long ms)
{
	pthread_t thread;

	pthread_create(&thread, NULL, waiting_thread_main, (void *)ms);
	await_file("go");
	shown(ms);
	pthread_join(thread, NULL);
	return 0;
}

static void *late_thread_main(void *ms)
{
	await_file("go");
	return thread_main(ms);
}

/* Starts threads all the while that a recorder attaches. Each then works for `ms`. */
static int run_spawning(long ms)
{
	static pthread_t threads[60];
	const size_t count = sizeof threads / sizeof *threads;
	long before;

	announce("ready", getpid());
	await_file("spawn");
	for (size_t i = 0; i < count; i++) {
		pthread_create(&threads[i], NULL, late_thread_main, (void *)ms);
		usleep(400);
	}
	await_file("go");
	before = clock_ms(CLOCK_PROCESS_CPUTIME_ID);
	for (size_t i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	announce("used", clock_ms(CLOCK_PROCESS_CPUTIME_ID) - before);
	return 0;
}

static int run_toggle(long ms)
{
	const char *text = getenv("CGREC_PID");
	const pid_t recorder = text ? atoi(text) : getpid();

	hidden(ms);
	kill(recorder, SIGUSR1);
	nap(100);
	shown(ms);
	kill(recorder, SIGUSR2);
	nap(100);
	hidden(ms);
	return 0;
}

static volatile sig_atomic_t signal_count;

static void count_signal(int number)
{
	(void)number;
	signal_count++;
}

/* Exits with the number of signals that came within `ms` of the first. */
static int run_signals(long ms)
{
	signal(SIGINT, count_signal);
	signal(SIGTERM, count_signal);
	signal(SIGHUP, count_signal);
	announce("ready", getpid());
	while (!signal_count)
		burn(1);
	for (long waited = 0; waited < ms; waited += 10)
		nap(10);
	return signal_count;
}

static int run_until_stopped(long ms)
{
	announce("ready", getpid());
	while (access("stop", F_OK) != 0)
		shown(ms);
	announce("done", 0);
	return 0;
}

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void *hold_lock(void *ms)
{
	pthread_setname_np(pthread_self(), "holder");
	pthread_mutex_lock(&lock);
	announce("ready", getpid());
	nap((long)ms);
	pthread_mutex_unlock(&lock);
	nap(1000 * (long)ms); /* still blocked at the end */
	return NULL;
}

static NAMED void sleeper(long ms)
{
	nap(ms);
	STAY();
}

static NAMED void locker(void)
{
	pthread_mutex_lock(&lock);
	STAY();
}

/* Leaves the milliseconds that each wait really took in a file. */
static int run_waits(long ms)
{
	pthread_t thread;

	pthread_create(&thread, NULL, hold_lock, (void *)ms);

	const long began = clock_ms(CLOCK_MONOTONIC);

	sleeper(ms * 3 / 10);

	const long between = clock_ms(CLOCK_MONOTONIC);

	locker();
	announce("in_locker", clock_ms(CLOCK_MONOTONIC) - between);
	announce("in_sleeper", between - began);
	return 0;
}

/* Exits with 1 if a wait that nothing should disturb is interrupted. */
static int run_epoll(long ms)
{
	const int fd = epoll_create1(0);
	struct epoll_event event;

	for (long round = 0; round < ms; round++) {
		for (volatile int i = 0; i < 100000; i++)
			continue;
		if (epoll_wait(fd, &event, 1, 1) < 0 && errno == EINTR)
			return 1;
	}
	return 0;
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		int (*run)(long ms);
	} modes[] = {
		{ "split", run_split },		{ "family", run_family },
		{ "later", run_later },		{ "spawning", run_spawning },
		{ "toggle", run_toggle },	{ "signals", run_signals },
		{ "until", run_until_stopped }, { "waits", run_waits },
		{ "epoll", run_epoll },
	};

	for (size_t i = 0; argc == 3 && i < sizeof modes / sizeof *modes; i++)
		if (strcmp(argv[1], modes[i].name) == 0)
			exit(modes[i].run(atol(argv[2])));
	return 98;
}
