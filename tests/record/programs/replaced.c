/* Moves the file that its argument names over its own, if there is one, and then spins. */
#include <stdio.h>
#include <time.h>

static volatile unsigned sink;

static void board_work(void)
{
	for (unsigned i = 0; i < 100000; i++)
		sink += i;
}

int main(int argc, char **argv)
{
	if (argc > 1 && rename(argv[1], argv[0]) != 0)
		return 1;
	while (clock() < CLOCKS_PER_SEC / 10)
		board_work();
	return 0;
}
