/*
 * With LIBRARY defined as a name, a library whose function of that name calls back. Else a program
 * that makes its memory map slow to read, and only then loads ./first.so and ./second.so in turn.
 */
#ifdef LIBRARY
void LIBRARY(void (*work)(void));

void LIBRARY(void (*work)(void))
{
	work();
	__asm__ volatile("");
}
#else
#include <dlfcn.h>
#include <stddef.h>
#include <sys/mman.h>
#include <time.h>

enum {
	MAPPING_COUNT = 20000
};

static __attribute__((noinline)) void burn(void)
{
	for (const clock_t end = clock() + CLOCKS_PER_SEC / 10; clock() < end;)
		for (volatile int i = 0; i < 100000; i++)
			continue;
}

static __attribute__((noinline)) void for_first(void)
{
	burn();
	__asm__ volatile("" : : "r"(1));
}

static __attribute__((noinline)) void for_second(void)
{
	burn();
	__asm__ volatile("" : : "r"(2));
}

/* Returns where the function was, or NULL. */
static __attribute__((noinline)) void *visit(const char *path, const char *name, void (*work)(void))
{
	void *library = dlopen(path, RTLD_NOW);
	void *function = library ? dlsym(library, name) : NULL;

	if (!function)
		return NULL;
	((void (*)(void (*)(void)))function)(work);
	dlclose(library);
	return function;
}

int main(void)
{
	/* Neighbours with the same rights would merge. */
	for (int i = 0; i < MAPPING_COUNT; i++)
		if (mmap(NULL, 1, i % 2 ? PROT_READ : PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
			 0) == MAP_FAILED)
			return 1;
	burn();

	const void *first = visit("./first.so", "in_first", for_first);

	/* The second must take the first's very place. */
	return !first || visit("./second.so", "in_second", for_second) != first;
}
#endif
