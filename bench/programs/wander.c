/* Takes a new path through four functions each time, so that nearly every sample has a new stack.
 */
#include <stdlib.h>
#include <unistd.h>

static volatile unsigned sink;

static void step(unsigned depth);

#define WAY(name)                                                                                  \
	static __attribute__((noinline)) void name(unsigned depth)                                 \
	{                                                                                          \
		step(depth);                                                                       \
		sink += __LINE__;                                                                  \
	}

WAY(north)
WAY(east)
WAY(south)
WAY(west)

static void step(unsigned depth)
{
	static void (*const ways[])(unsigned) = { north, east, south, west };

	if (depth)
		ways[random() % 4](depth - 1);
	for (unsigned i = 0; !depth && i < 100000; i++)
		sink += i;
}

/* usage: wander [MICROSECONDS-OF-REST] */
int main(int argc, char **argv)
{
	const unsigned rest = argc > 1 ? (unsigned)atoi(argv[1]) : 0;

	for (;; usleep(rest))
		step(40);
}
