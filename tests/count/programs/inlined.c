/* Optimised, all of this is inlined, and fib into itself. */
#include <stdio.h>

static volatile int start = 20;

static inline int add(int left, int right)
{
	return left + right;
}

static inline int fib(int n)
{
	return n < 2 ? n : add(fib(n - 1), fib(n - 2));
}

int main(void)
{
	printf("%d\n", fib(start));
	return 0;
}
