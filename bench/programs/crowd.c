/* crowd THREADS SECONDS: keeps that many threads busy, a few calls deep, for that long. */
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

static pthread_barrier_t start;

static __attribute__((noinline)) unsigned work(unsigned depth, unsigned seed)
{
	volatile unsigned sum = seed;

	if (depth)
		return work(depth - 1, seed) + sum;
	for (unsigned i = 0; i < 20000; i++)
		sum += i;
	return sum;
}

static void *run(void *unused)
{
	pthread_barrier_wait(&start);
	for (unsigned round = 0;; round++)
		work(round % 8, round);
	return unused;
}

int main(int argc, char **argv)
{
	const unsigned count = argc == 3 ? (unsigned)atoi(argv[1]) : 0;
	pthread_t thread;

	if (!count)
		return 2;
	pthread_barrier_init(&start, NULL, count + 1);
	for (unsigned i = 0; i < count; i++)
		if (pthread_create(&thread, NULL, run, NULL) != 0)
			return 1;
	pthread_barrier_wait(&start);
	sleep((unsigned)atoi(argv[2]));
	return 0;
}
