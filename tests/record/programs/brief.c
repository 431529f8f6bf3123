/*
 * brief KIND COUNT: tasks that live under a period, or time in the kernel. Writes to the file
 * "used" the milliseconds of CPU time that it and its children took, then those inside brief_job
 * and long_job, by their own clocks.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define NAMED __attribute__((noinline))

enum {
	BRIEF_NS = 600000
};

static volatile struct {
	long brief_ns, long_ns, untimed_ns;
} * spent;

static long thread_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000000000L + now.tv_nsec;
}

static inline __attribute__((always_inline)) long burn(long nanoseconds)
{
	const long start = thread_ns();
	long now;

	while ((now = thread_ns()) - start < nanoseconds)
		for (volatile int i = 0; i < 30000; i++)
			continue;
	return now - start;
}

static NAMED void *brief_job(void *unused)
{
	spent->brief_ns += burn(BRIEF_NS);
	return unused;
}

static NAMED void long_job(long count)
{
	spent->long_ns += burn(count * BRIEF_NS);
}

static void *read_random(void *count)
{
	static char bytes[65536];
	const int fd = open("/dev/urandom", O_RDONLY);

	pthread_setname_np(pthread_self(), "reader");
	for (long end = thread_ns() + (long)count * BRIEF_NS; thread_ns() < end;)
		if (read(fd, bytes, sizeof bytes) < 0)
			exit(1);
	return NULL;
}

static void run_once(const char *kind)
{
	pthread_t thread;

	if (strcmp(kind, "threads") == 0) {
		pthread_create(&thread, NULL, brief_job, NULL);
		pthread_join(thread, NULL);
		return;
	}
	if (strcmp(kind, "between") == 0)
		brief_job(NULL);
	if (fork() == 0) {
		spent->untimed_ns = thread_ns(); /* takes the page faults before the job does */
		if (strcmp(kind, "forks") == 0)
			brief_job(NULL);
		_exit(0);
	}
	wait(NULL);
}

static long used_ms(int who)
{
	struct rusage usage;

	getrusage(who, &usage);
	return (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1000 +
	       (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1000;
}

int main(int argc, char **argv)
{
	const long count = argc == 3 ? atol(argv[2]) : 0;
	FILE *used = fopen("used", "w");
	pthread_t thread;

	spent = mmap(NULL, sizeof *spent, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		     0);
	if (!count || !used || spent == MAP_FAILED)
		return 2;
	if (strcmp(argv[1], "kernel") == 0) {
		pthread_create(&thread, NULL, read_random, (void *)count);
		pthread_detach(thread);
		long_job(count);
		sleep(2);
	} else {
		for (long i = 0; i < count; i++)
			run_once(argv[1]);
		long_job(count);
	}
	fprintf(used, "%ld %ld %ld\n", used_ms(RUSAGE_SELF) + used_ms(RUSAGE_CHILDREN),
		spent->brief_ns / 1000000, spent->long_ns / 1000000);
	return fclose(used);
}
