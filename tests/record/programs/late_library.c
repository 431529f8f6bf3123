/*
 * With LIBRARY defined as a name, a library whose function of that name calls back. Else a program
 * that makes its memory map slow to read, and only then loads ./first.so and ./second.so in turn.
 * Given cgrec's pid, it loads the first while cgrec is stopped halfway through that map.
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
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum {
	MAPPING_COUNT = 20000,
	FD_LIMIT = 32,
};

static __attribute__((noinline)) void burn(void)
{
	for (const clock_t end = clock() + CLOCKS_PER_SEC / 10; clock() < end;)
		for (volatile int i = 0; i < 100000; i++)
			continue;
}

static pid_t stopped;

static bool is_reading_map(pid_t pid)
{
	for (int fd = 0; fd < FD_LIMIT; fd++) {
		char path[64], text[256] = "";

		snprintf(path, sizeof path, "/proc/%d/fd/%d", pid, fd);
		if (readlink(path, text, sizeof text - 1) < 0 || !strstr(text, "/maps"))
			continue;
		snprintf(path, sizeof path, "/proc/%d/fdinfo/%d", pid, fd);

		FILE *file = fopen(path, "r");

		if (!file)
			continue;

		const bool has_line = fgets(text, sizeof text, file);

		fclose(file);
		if (has_line && strtol(text + strlen("pos:"), NULL, 10) > 0)
			return true;
	}
	return false;
}

/* It computes meanwhile, since cgrec reads the map only for samples. */
static void stop_while_reading(const char *recorder)
{
	stopped = (pid_t)strtol(recorder, NULL, 10);
	while (!is_reading_map(stopped))
		for (volatile int i = 0; i < 100000; i++)
			continue;
	kill(stopped, SIGSTOP);
}

static __attribute__((noinline)) void for_first(void)
{
	burn();
	if (stopped) {
		kill(stopped, SIGCONT);
		burn();
	}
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

int main(int argc, char **argv)
{
	/* Neighbours with the same rights would merge. */
	for (int i = 0; i < MAPPING_COUNT; i++)
		if (mmap(NULL, 1, i % 2 ? PROT_READ : PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
			 0) == MAP_FAILED)
			return 1;
	if (argc > 1)
		stop_while_reading(argv[1]);
	else
		burn();

	const void *first = visit("./first.so", "in_first", for_first);

	/* The second must take the first's very place. */
	return !first || visit("./second.so", "in_second", for_second) != first;
}
#endif
