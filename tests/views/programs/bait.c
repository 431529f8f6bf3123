/* Spins in one function, under the thread name that it is given. Tests replace the BAIT. */
#include <sys/prctl.h>
#include <time.h>

void bait(void);

__attribute__((noinline)) void bait(void)
{
	for (volatile int i = 0; i < 1000000; i++) /* BAIT */
		;
}

int main(int argc, char **argv)
{
	prctl(PR_SET_NAME, argv[argc - 1]);
	while (clock() < CLOCKS_PER_SEC / 10)
		bait();
	return 0;
}
