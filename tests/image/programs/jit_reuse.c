/*
 * usage: jit_reuse dump|held-dump|untimed-dump|map|late-map|last-only-map|fork
 * Runs x86-64 code named "first" and then code named "second" at one address, each under a caller
 * that tells the truth. A held or late file is written only at the end. Prints the pids.
 */
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define CODE_SIZE 24

/* Each is a counted loop in a frame, and they have few bytes in common. */
static const char codes[2][CODE_SIZE] = {
	"\x55\x48\x89\xe5\xb9\x40\x42\x0f\x00\xff\xc9\x75\xfc\x5d\xc3",
	"\x55\x48\x89\xe5\x90\xba\x41\x43\x0f\x00\xff\xca\x75\xfc\x5d\xc3",
};

static const char *how;
static void *page;
static FILE *file;

static int is(const char *part)
{
	return strstr(how, part) != NULL;
}

static void open_file(void)
{
	const uint32_t header[10] = { 0x4a695444, 1, sizeof header, 62, 0, (uint32_t)getpid() };
	char path[64];

	snprintf(path, sizeof path, is("dump") ? "jit-%d.dump" : "/tmp/perf-%d.map", getpid());
	dprintf(1, "%d\n", getpid());
	file = fopen(path, "w+");
	if (!is("dump"))
		return;
	fwrite(header, sizeof header, 1, file);
	fflush(file);
	if (mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(file), 0) == MAP_FAILED)
		_exit(1);
}

static void write_record(const char *name, uint64_t index)
{
	const uint32_t head[2] = { 0, (uint32_t)(56 + strlen(name) + 1 + CODE_SIZE) };
	uint64_t load[6] = { 0, 0, (uintptr_t)page, (uintptr_t)page, CODE_SIZE, index };
	struct timespec now;

	clock_gettime(is("untimed") ? CLOCK_REALTIME : CLOCK_MONOTONIC, &now);
	load[0] = (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
	fwrite(head, sizeof head, 1, file);
	fwrite(load, sizeof load, 1, file);
	fwrite(name, strlen(name) + 1, 1, file);
	fwrite(page, CODE_SIZE, 1, file);
}

static void compile(const char *name, unsigned index)
{
	/* Elsewhere the bytes stay the same, so that only the file can tell. */
	memcpy(page, codes[is("last-only") ? index : 0], CODE_SIZE);
	if (is("dump"))
		write_record(name, index);
	else if (index || !is("last-only"))
		fprintf(file, "%lx %x %s\n", (unsigned long)page, CODE_SIZE, name);
	if (!is("held") && !is("late") && !is("last-only"))
		fflush(file);
}

#define CALLER(name)                                                                               \
	__attribute__((noinline)) void name(void)                                                  \
	{                                                                                          \
		for (const clock_t end = clock() + CLOCKS_PER_SEC / 3; clock() < end;)             \
			((void (*)(void))page)();                                                  \
	}

CALLER(in_first)
CALLER(in_second)

int main(int argc, char **argv)
{
	how = argv[argc - 1];
	page = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1,
		    0);
	open_file();
	compile("first", 0);
	/* The child keeps the first code, while its parent goes on to the second. */
	if (is("fork") && fork() == 0) {
		in_first();
		_exit(0);
	}
	if (!is("fork"))
		in_first();
	compile("second", 1);
	in_second();
	wait(NULL);
	return fclose(file);
}
