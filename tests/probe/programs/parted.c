/* gcc inlines the first test of guarded() into its callers, and moves the rest to guarded.part.0.
 */
#include <stdio.h>

volatile int sink;

static int guarded(int value)
{
	if (value != sink)
		return 0;
	for (int i = 0; i < value; i++)
		printf("%d %d %d %d\n", i, sink, sink * i, sink + value);
	printf("%d %d %d\n", sink, sink, sink);
	printf("%d %d\n", sink, value);
	return puts("done");
}

int main(int count, char **words)
{
	(void)words;
	return guarded(count) + guarded(count + 1) + guarded(count * 9);
}
