/* Many short waits, and among them one of the given number of milliseconds. Prints how long it was.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static long long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

__attribute__((noinline)) static void usual(void)
{
	usleep(100);
}

__attribute__((noinline)) static void rare(int milliseconds)
{
	usleep((useconds_t)milliseconds * 1000);
}

static void *idle(void *unused)
{
	pause();
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	if (argc != 2 || pthread_create(&thread, NULL, idle, NULL) != 0)
		return 1;
	for (int i = 0; i < 300; i++)
		usual();

	const long long start = now();

	rare(atoi(argv[1]));
	printf("%d %lld %lld\n", getpid(), start, now());
	for (int i = 0; i < 300; i++)
		usual();
	return 0;
}
