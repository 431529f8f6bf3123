/*
 * usage: worker MILLISECONDS [DONE-FILE]
 * Uses that much CPU time over many different stacks, or less once a file named "stop" exists,
 * then creates DONE-FILE.
 */
#include <fcntl.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define FRAME __attribute__((noinline))

static volatile unsigned sink;

static FRAME void branch(unsigned path, int depth)
{
	if (!depth) {
		for (int i = 0; i < 300000; i++)
			sink += (unsigned)i;
	} else if (path & 1) {
		branch(path >> 1, depth - 1);
		sink += 1;
	} else {
		branch(path >> 1, depth - 1);
		__asm__ volatile("nop");
	}
}

int main(int argc, char **argv)
{
	const long limit = argc > 1 ? strtol(argv[1], NULL, 10) * (CLOCKS_PER_SEC / 1000) : 0;

	for (unsigned round = 1; clock() < limit && access("stop", F_OK) != 0; round++)
		branch(round * 2654435761u, 24);
	return argc > 2 && creat(argv[2], 0644) < 0;
}
