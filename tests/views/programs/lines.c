/* Spends 75% and 25% of its time on two lines, the second of them inlined. */
#include <time.h>

#define REPEAT(count) for (volatile int i = 0; i < (count); i++)

double scale = 1;

static inline __attribute__((always_inline)) void light(void)
{
	REPEAT(100000) continue; /* a quarter */
}

static __attribute__((noinline)) void work(void)
{
	REPEAT(300000) continue; /* three quarters */
	light();
}

int main(void)
{
	while (clock() < CLOCKS_PER_SEC / 2)
		work();
	/* On ARM, constants like this one stand among the instructions. */
	return scale * 1.2345678 < 0;
}
