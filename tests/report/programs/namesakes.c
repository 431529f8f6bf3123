/* Built twice, once with -DOTHER, it gives a program with two static functions of one name. */
#include <time.h>

static __attribute__((noinline)) void work(long milliseconds)
{
	static volatile unsigned long sink;
	const clock_t end = clock() + milliseconds * (CLOCKS_PER_SEC / 1000);

	while (clock() < end)
		for (int i = 0; i < 100000; i++)
			sink++;
}

void other(void);

#ifdef OTHER
void other(void)
{
	work(40);
}
#else
int main(void)
{
	work(80);
	other();
	return 0;
}
#endif
