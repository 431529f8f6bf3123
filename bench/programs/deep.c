/* deep KILOBYTES: does a fixed amount of work under that much stack, in frames of 1 KB. */
#include <stdlib.h>

#ifndef ROOM
#define ROOM 250 /* words; with fewer, the argument counts smaller frames */
#endif

static __attribute__((noinline)) unsigned descend(unsigned depth)
{
	volatile unsigned room[ROOM] = { depth };

	if (depth)
		return descend(depth - 1) + room[0];
	for (unsigned i = 0; i < 1000 * 1000 * 1000; i++)
		room[1] = i;
	return room[1];
}

int main(int argc, char **argv)
{
	return argc != 2 || !descend((unsigned)atoi(argv[1]));
}
