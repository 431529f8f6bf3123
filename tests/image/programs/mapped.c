/*
 * usage: mapped huge|overwritten|library FILE OFFSET|foreign FILE [wait|named]
 * Runs code that the kernel does not report as part of an ELF file. With "wait", it makes the file
 * "ready" once the code is in place, and runs it when there is a line to read. With "named", it
 * writes a perf map and prints its pid.
 */
#include <elf.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define HUGE_PAGE (2ul << 20)
#define HOT __attribute__((noinline, section("hot")))

/* push %rbp; mov %rsp,%rbp; call *%rdi; pop %rbp; ret */
static const char caller[] = "\x55\x48\x89\xe5\xff\xd7\x5d\xc3";

extern char __start_hot[];
__asm__(".pushsection hot, \"ax\", @progbits; .balign 2097152; .subsection 9; .balign 2097152; "
	".popsection");

static __attribute__((noinline)) void leaf(void)
{
	while (clock() < CLOCKS_PER_SEC / 4)
		for (volatile int i = 0; i < 100000; i++)
			;
}

HOT void moved(void (*function)(void))
{
	function();
}

static void *replace_hot_code(const void *code, size_t size)
{
	void *copy = memcpy(malloc(size), code, size);

	if (mmap(__start_hot, HUGE_PAGE, PROT_READ | PROT_WRITE,
		 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == MAP_FAILED)
		exit(1);
	memcpy(__start_hot, copy, size);
	free(copy);
	if (mprotect(__start_hot, HUGE_PAGE, PROT_READ | PROT_EXEC) != 0)
		exit(1);
	return __start_hot;
}

/* Only the pages from the entry point on are executable, as when a loader maps the segments. */
static void *map_library(const char *path, off_t offset)
{
	const int fd = open(path, O_RDONLY);
	Elf64_Ehdr header;

	if (pread(fd, &header, sizeof header, offset) != sizeof header)
		exit(1);
	return (char *)mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd,
			    offset + (off_t)(header.e_entry & -4096ul)) +
	       header.e_entry % 4096;
}

static void *map_foreign(const char *path)
{
	const int fd = open(path, O_RDWR | O_CREAT, 0644);

	if (write(fd, "MZ", 2) != 2 || pwrite(fd, caller, sizeof caller, 4096) != sizeof caller)
		exit(1);
	return mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 4096);
}

static void name_in_map(const void *code)
{
	char path[64];

	snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
	dprintf(1, "%d\n", getpid());
	dprintf(creat(path, 0644), "%lx %zx precompiled\n", (unsigned long)code, sizeof caller);
}

int main(int argc, char **argv)
{
	void *code = (void *)moved;

	if (strcmp(argv[1], "huge") == 0)
		replace_hot_code(__start_hot, HUGE_PAGE);
	else if (strcmp(argv[1], "overwritten") == 0)
		code = replace_hot_code(caller, sizeof caller);
	else if (strcmp(argv[1], "library") == 0)
		code = map_library(argv[2], atol(argv[3]));
	else
		code = map_foreign(argv[2]);
	if (strcmp(argv[argc - 1], "named") == 0)
		name_in_map(code);
	if (strcmp(argv[argc - 1], "wait") == 0 && (creat("ready", 0644) < 0 || getchar() == EOF))
		return 1;
	((void (*)(void (*)(void)))code)(leaf);
	return 0;
}
