/*
 * usage: jit map|one-line|dump|link|foreign|none
 * Runs x86-64 code from anonymous memory, and names it in a perf map or a jitdump file. The map
 * may also be behind a symbolic link, or belong to another user. Prints its pid.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

/* push %rbp; mov %rsp,%rbp; mov $1000000,%ecx; 1: dec %ecx; jnz 1b; pop %rbp; ret */
static const char code[] = "\x55\x48\x89\xe5\xb9\x40\x42\x0f\x00\xff\xc9\x75\xfc\x5d\xc3";
static const char name[] = "made at run time";

static void write_dump(uint64_t address)
{
	const uint32_t pid = (uint32_t)getpid();
	const uint32_t header[10] = { 0x4a695444, 1, sizeof header, 62, 0, pid };
	const uint32_t record[6] = { 0, 56 + sizeof name + sizeof code, 0, 0, pid, pid };
	const uint64_t load[4] = { address, address, sizeof code, 1 };
	const uint32_t debug[4] = { 2, 32 + 3 * 24 };
	const uint64_t count[2] = { address, 3 };
	const struct {
		uint64_t address;
		uint32_t line, column;
		char file[8];
	} lines[3] = { { address, 1, 0, "made.js" },
		       { address + 9, 7, 0, "made.js" },
		       { address + 13, 9, 0, "made.js" } };
	char path[64];

	snprintf(path, sizeof path, "jit-%u.dump", pid);
	FILE *dump = fopen(path, "w+");

	fwrite(header, sizeof header, 1, dump);
	fwrite(debug, sizeof debug, 1, dump);
	fwrite(count, sizeof count, 1, dump);
	fwrite(lines, sizeof lines, 1, dump);
	fwrite(record, sizeof record, 1, dump);
	fwrite(load, sizeof load, 1, dump);
	fwrite(name, sizeof name, 1, dump);
	fwrite(code, sizeof code, 1, dump);
	fflush(dump);
	/* This mapping is how a profiler learns of the file. */
	if (mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump), 0) == MAP_FAILED)
		exit(1);
}

static int write_map(uint64_t address, const char *how)
{
	const int is_linked = strcmp(how, "link") == 0;
	char path[64], target[4096];

	snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
	unlink(path);
	FILE *map = fopen(is_linked ? "linked.map" : path, "w");

	if (is_linked && symlink(realpath("linked.map", target), path) != 0)
		return 1;
	if (strcmp(how, "foreign") == 0 && fchown(fileno(map), 65534, 65534) != 0)
		return 1;
	if (strcmp(how, "one-line") != 0)
		fprintf(map, "%llx 100 replaced\n", (unsigned long long)address);
	fprintf(map, "%llx %zx %s\n", (unsigned long long)address, sizeof code, name);
	return fclose(map);
}

int main(int argc, char **argv)
{
	void *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	memcpy(page, code, sizeof code);
	if (strcmp(argv[argc - 1], "dump") == 0)
		write_dump((uintptr_t)page);
	else if (strcmp(argv[argc - 1], "none") != 0 &&
		 write_map((uintptr_t)page, argv[argc - 1]) != 0)
		return 1;
	while (clock() < CLOCKS_PER_SEC / 4)
		((void (*)(void))page)();
	printf("%d\n", getpid());
	return 0;
}
