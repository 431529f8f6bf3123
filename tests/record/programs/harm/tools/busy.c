/* Built in many ways: it computes, shows who it runs as and what it was given, and exits with 3. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static void *compute(void *unused)
{
	for (const clock_t end = clock() + CLOCKS_PER_SEC / 50; clock() < end;)
		for (int i = 0; i < 100000; i++)
			__asm__ volatile("");
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t thread;
	int count = 0;

	free(compute(malloc(1)));
	if (pthread_create(&thread, NULL, compute, NULL) || pthread_join(thread, NULL))
		return 1;
	while (argv[argc + 1 + count])
		count++;
	printf("%s, %d variables\n", geteuid() ? "user" : "root", count);
	return 3;
}
