/* gcc splits check() after its test, so that the test alone can be inlined. */
#include <stdio.h>

static void check(int value)
{
	if (__builtin_expect(value < 100, 1))
		return;
	printf("%d\n", value);
	printf("%d %d\n", value, value * 2);
	printf("%d %d %d\n", value, value * 3, value * 5);
	printf("%d %d %d\n", value, value * 7, value * 9);
}

void (*const checker)(int) = check;

void both(int left, int right)
{
	check(left);
	check(right);
}
