/* waits KIND [NUMBER]...: waits in known ways. Those that alternate print the first's true share.
 */
#define _GNU_SOURCE 1
#include <alloca.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define FRAME __attribute__((noinline))
#define USE(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

static volatile int sink, choice;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static double read_us(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return (double)time.tv_sec * 1e6 + (double)time.tv_nsec / 1e3;
}

static double off_cpu_us(void)
{
	const double used = read_us(CLOCK_THREAD_CPUTIME_ID);

	return read_us(CLOCK_MONOTONIC) - used;
}

static void spin(long microseconds)
{
	for (const double end = read_us(CLOCK_MONOTONIC) + (double)microseconds;
	     read_us(CLOCK_MONOTONIC) < end;)
		continue;
}

static FRAME void first_wait(long microseconds)
{
	sink = usleep((useconds_t)microseconds) + 1;
}
static FRAME void second_wait(long microseconds)
{
	sink = usleep((useconds_t)microseconds) + 2;
}

/* Works before each first wait, and makes `repeats` of the second. */
static void alternate(long work, long first, long second, long repeats, long total_ms)
{
	double in_first = 0, in_second = 0;

	prctl(PR_SET_TIMERSLACK, 1UL);
	for (const double end = read_us(CLOCK_MONOTONIC) + 1e3 * (double)total_ms;
	     read_us(CLOCK_MONOTONIC) < end;) {
		spin(work);

		const double began = off_cpu_us();

		first_wait(first);

		const double between = off_cpu_us();

		for (long i = 0; i < repeats; i++)
			second_wait(second);
		in_first += between - began;
		in_second += off_cpu_us() - between;
	}
	printf("%.0f\n", 100 * in_first / (in_first + in_second));
}

static FRAME int recurse(long depth, long microseconds)
{
	char room[1000];

	USE(room);
	if (depth)
		return recurse(depth - 1, microseconds) + 1;
	first_wait(microseconds);
	return sink;
}

static FRAME void *in_epoll(void *unused)
{
	struct epoll_event event;

	sink = epoll_wait(epoll_create1(0), &event, 1, -1);
	return unused;
}

static FRAME void *in_mutex(void *unused)
{
	sink = pthread_mutex_lock(&mutex);
	return unused;
}

/* On ARM, syscall() leaves its return address in a register. */
static FRAME void wait_for_word(void)
{
	int word = 0;

	sink = (int)syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 0, NULL);
}

static FRAME void *in_futex(void *unused)
{
	wait_for_word();
	return unused;
}

static FRAME void *in_read(void *unused)
{
	char buffer[100000];
	int ends[2];

	sink = pipe(ends) || read(ends[0], buffer, sizeof buffer);
	return unused;
}

static FRAME void *in_switch(void *unused)
{
	switch (choice) {
	case 1:
		sink = getpid();
		break;
	case 2:
		sink += getppid();
		break;
	case 3:
		sink ^= 7;
		break;
	case 4:
		sink *= 3;
		break;
	case 0:
		sink = pause();
	}
	return unused;
}

static FRAME void *in_alloca(void *unused)
{
	sink = recurse(3, 0);
	USE(alloca(2000 + (size_t)(sink & 7)));
	sink = pause();
	return unused;
}

static FRAME void *in_depth(void *unused)
{
	sink = recurse(300, 100000000);
	return unused;
}

static FRAME void *start(void *function)
{
	sink = !((void *(*)(void *))function)(NULL);
	return NULL;
}

/* Leaves a thread blocked in each way, makes the file "ready", and lasts that long. */
static void block(long total_ms)
{
	void *(*const ways[])(void *) = { in_epoll,  in_mutex,	in_futex, in_read,
					  in_switch, in_alloca, in_depth };
	pthread_t thread;

	pthread_mutex_lock(&mutex);
	for (size_t i = 0; i < sizeof ways / sizeof *ways; i++)
		pthread_create(&thread, NULL, start, (void *)ways[i]);
	usleep(50000);
	close(creat("ready", 0666));
	second_wait(1000 * total_ms);
}

static void *nap(void *microseconds)
{
	for (;;)
		first_wait((long)microseconds);
	return NULL;
}

/* Exits while the threads still nap. */
static void crowd(long count, long microseconds, long total_ms)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, 256 * 1024);
	while (count--)
		pthread_create(&thread, &attributes, nap, (void *)microseconds);
	second_wait(1000 * total_ms);
}

static void *compete(void *microseconds)
{
	spin((long)microseconds);
	return NULL;
}

/* Waits once, and then shares its CPU. */
static void be_preempted(long total_ms)
{
	pthread_t thread;

	first_wait(20000);
	pthread_create(&thread, NULL, compete, (void *)(1000 * total_ms));
	spin(1000 * total_ms);
	first_wait(20000);
}

/* Each of its naps is over at once, and is followed by a long wait for the CPU. */
static void be_starved(long total_ms)
{
	pthread_t thread;

	pthread_create(&thread, NULL, compete, (void *)(1000 * total_ms));
	prctl(PR_SET_NAME, "starved");
	sink = nice(19);
	while (pthread_tryjoin_np(thread, NULL) != 0) {
		first_wait(1);
	}
}

int main(int argc, char **argv)
{
	long numbers[5] = { 0 };

	for (int i = 2; i < argc && i < 7; i++)
		numbers[i - 2] = strtol(argv[i], NULL, 10);
	if (argc < 2)
		return 2;
	if (strcmp(argv[1], "alternate") == 0)
		alternate(numbers[0], numbers[1], numbers[2], numbers[3], numbers[4]);
	else if (strcmp(argv[1], "deep") == 0)
		sink = recurse(numbers[0], 1000 * numbers[1]);
	else if (strcmp(argv[1], "block") == 0)
		block(numbers[0]);
	else if (strcmp(argv[1], "crowd") == 0)
		crowd(numbers[0], numbers[1], numbers[2]);
	else if (strcmp(argv[1], "preempted") == 0)
		be_preempted(numbers[0]);
	else if (strcmp(argv[1], "starved") == 0)
		be_starved(numbers[0]);
	return 0;
}
