/* Leaks until it is killed, beside allocations that are larger and are freed. */
#include <stdlib.h>
#include <string.h>

static void *volatile kept;

__attribute__((noinline)) static void copy_frame(void)
{
	kept = malloc(50000);
	free(kept);
	kept = NULL;
}

__attribute__((noinline)) static void remember(void)
{
	char *entry = malloc(3000);

	if (!entry)
		abort();
	kept = memset(entry, 1, 3000);
}

__attribute__((noinline)) static void serve(void)
{
	copy_frame();
	remember();
	kept = NULL;
}

int main(void)
{
	for (;;)
		serve();
}
