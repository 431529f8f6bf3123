/* Calls leaf() 20,000 times in one state, while another thread keeps moving it between two CPUs. */
#define _GNU_SOURCE 1
#include <pthread.h>
#include <sched.h>
#include <unistd.h>

static volatile int sink, left = 20000;

static __attribute__((noinline)) void leaf(void)
{
	sink = 1;
}

static void *move_main_thread(void *unused)
{
	for (unsigned turn = 0; left; turn++) {
		cpu_set_t cpus;

		CPU_ZERO(&cpus);
		CPU_SET(turn % 2, &cpus);
		sched_setaffinity(getpid(), sizeof cpus, &cpus);
		usleep(200);
	}
	return unused;
}

int main(void)
{
	pthread_t mover;

	pthread_create(&mover, NULL, move_main_thread, NULL);
	for (; left; left--)
		leaf();
	return pthread_join(mover, NULL);
}
