/* app [PAGES [MILLISECONDS]]: takes that many page faults in one function, and spins in another. */
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define APART __attribute__((noinline))

APART static void touch(size_t pages)
{
	const size_t size = (size_t)sysconf(_SC_PAGESIZE);
	volatile char *memory = mmap(NULL, (pages + 1) * size, PROT_READ | PROT_WRITE,
				     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		abort();
	madvise((void *)memory, pages * size, MADV_NOHUGEPAGE);
	for (size_t i = 0; i < pages; i++)
		memory[i * size] = 1;
}

APART static void spin(void)
{
	for (volatile int i = 0; i < 500000; i++)
		continue;
}

APART static void work(long milliseconds)
{
	const clock_t end = clock() + milliseconds * (CLOCKS_PER_SEC / 1000);

	while (clock() < end)
		spin();
}

int main(int argc, char **argv)
{
	touch(argc > 1 ? strtoul(argv[1], NULL, 10) : 100);
	work(argc > 2 ? atol(argv[2]) : 25);
	return 0;
}
