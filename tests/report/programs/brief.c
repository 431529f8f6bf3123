/* Works for some CPU time below a frame of ROOM bytes. usage: brief [WORK_MS [SLEEP_MS]] */
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#ifndef ROOM
#define ROOM 16
#endif

static volatile unsigned long sink;

static __attribute__((noinline)) void work(long milliseconds)
{
	const clock_t end = clock() + milliseconds * (CLOCKS_PER_SEC / 1000);

	while (clock() < end)
		for (int i = 0; i < 100000; i++)
			sink++;
}

static __attribute__((noinline)) void roomy(long milliseconds)
{
	volatile char room[ROOM];

	for (size_t i = 0; i < sizeof room; i += 16)
		room[i] = 1;
	work(milliseconds);
	sink += room[0];
}

int main(int argc, char **argv)
{
	roomy(argc > 1 ? strtol(argv[1], NULL, 10) : 50);
	if (argc > 2)
		usleep(1000 * (useconds_t)strtoul(argv[2], NULL, 10));
	return 0;
}
