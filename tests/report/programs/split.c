/* Spends 70% of its CPU time in one function and 30% in another, however loaded the machine is. */
#include <time.h>

static volatile unsigned long sink;

static inline __attribute__((always_inline)) void spin(long milliseconds)
{
	const clock_t end = clock() + milliseconds * (CLOCKS_PER_SEC / 1000);

	while (clock() < end)
		for (int i = 0; i < 100000; i++)
			sink++;
}

static __attribute__((noinline)) void seventy(void)
{
	spin(70);
}

static __attribute__((noinline)) void thirty(void)
{
	spin(30);
}

int main(void)
{
	for (int round = 0; round < 6; round++) {
		seventy();
		thirty();
	}
	return 0;
}
